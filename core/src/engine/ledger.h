#ifndef SALTUS_CORE_SRC_ENGINE_LEDGER_H_
#define SALTUS_CORE_SRC_ENGINE_LEDGER_H_

#include <chrono>
#include <span>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "core/src/engine/stop_rules.h"
#include "core/src/guides/guide.h"
#include "core/src/ranking/requirements.h"
#include "core/src/ranks/team.h"
#include "core/src/strategies/strategy.h"
#include "proto/src/checkpoint.h"
#include "saltus/report.h"

namespace saltus::internal {

// The bookkeeping that every kind of run shares: the report, the clock, the stop rules, and
// the weights that tested best. It is the same on all ranks, which keep rank 0's time.
class Ledger {
 public:
  // `config` is complete, and outlives the ledger. The first generation costs `evaluations`.
  Ledger(const pb::Config& config, std::int64_t evaluations, Team& team);

  // Its owner fills in a generation's figures, and then ends it with its own reason to stop, if it
  // has one, and the next one's cost. Throws if the ranks' weights have come apart.
  Report& report() { return report_; }
  const Report& report() const { return report_; }
  Streaks& streaks() { return streaks_; }
  void EndGeneration(Ending ending, ConstValues weights, std::int64_t next_evaluations);
  // Changes the coming generation's cost.
  void Expect(std::int64_t evaluations, Guide::Outlook outlook);
  std::int64_t issued() const { return issued_; }
  Ending own_ending() const { return {own_reason_, own_detail_}; }
  // For evaluations outside the generations.
  void Spend(std::int64_t evaluations);
  // Whether the limit on evaluations has room for so many, and for the next generation.
  bool Affords(std::int64_t evaluations) const;

  // Ends the run in the middle of a generation, for a cause that a checkpoint does not keep. The
  // time of that generation does not count, so a resume has it to spend again.
  void BreakOff(Ending ending);

  // Time counts on from here.
  void StartClock();
  // Lets a run try again that stopped as failed, or whose user's strategy diverged, since the cause
  // may have been mended.
  void ForgiveFailures();

  // Adds test() of `weights` to the report, in every `period`th generation and in the last. Returns
  // whether it kept them as the best.
  bool TestIfDue(std::int64_t period, std::span<const float> weights,
                 FunctionRef<TestScore()> test);
  // `weights`, which the report's test is of, or earlier ones that were kept for scoring better.
  std::span<const float> BestTested(std::span<const float> weights) const;

  // The counters go into a record, and the best tested weights into a section.
  void Describe(pb::SearchRecord& record) const;
  void SaveBestTested(CheckpointWriter& checkpoint) const;
  // `saved_config` is the one that the record was saved with.
  void Load(const pb::SearchRecord& record, const pb::Config& saved_config,
            CheckpointReader& checkpoint, std::size_t weights, std::int64_t next_evaluations);

 private:
  using Clock = std::chrono::steady_clock;

  void ReadClock(ConstValues weights);
  void Judge();

  const pb::Config& config_;
  std::int64_t evaluations_;  // Of the next generation.
  std::int64_t issued_ = 0;   // Those asked for so far. A missing result may still come.
  Guide::Outlook outlook_;
  Team& team_;
  Report report_;
  Streaks streaks_;
  StopReason own_reason_ = StopReason::kNone;
  std::string own_detail_;
  Clock::time_point started_;
  AlignedArray<float> best_tested_;  // Empty until a test.
  Quality best_test_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_LEDGER_H_
