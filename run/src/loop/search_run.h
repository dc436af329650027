#ifndef SALTUS_RUN_SRC_LOOP_SEARCH_RUN_H_
#define SALTUS_RUN_SRC_LOOP_SEARCH_RUN_H_

#include <chrono>
#include <memory>
#include <optional>

#include "core/src/engine/search.h"
#include "run/src/executors/executor.h"
#include "run/src/loop/answer.h"
#include "run/src/loop/asynchronous.h"
#include "run/src/loop/launch.h"
#include "run/src/loop/stepper.h"
#include "run/src/prior/opening.h"
#include "run/src/problems/problem.h"

namespace saltus::internal {

// The search of any problem. A step scores one generation and updates the search. If an evaluation
// throws, the search is as it was before the step.
class Run final : private Stepper {
 public:
  // Makes every check that needs no run folder, and writes nothing. Both outlive it.
  Run(const Launch& launch, Problem& problem);

  // Goes through the run loop, once.
  RunSummary ToEnd();

  // The memory that it needs.
  double bytes() const { return bytes_; }
  const Search& search() const { return search_; }
  // It holds until the next step.
  Standing standing();
  // The best point, which may be from a generation that was never finished.
  void CopyBest(Values best) const { search_.space().Convert(Best(), best); }
  // The same by name, in the order of any variables, and without those that are inactive.
  std::vector<std::pair<std::string, double>> NamedBest() const;
  // Whether the first generation is yet to begin, in a run that evaluates anything before it.
  bool opening() const { return opening_.has_value(); }

 private:
  void Start() override;
  bool Step(const std::atomic<bool>& interrupt) override;
  void Finish(const std::atomic<bool>& interrupt) override;
  const Report& report() const override { return search_.report(); }
  std::vector<double> Variables() const override;
  bool CanSave() const override {
    return !updating_ && !opening() && (!asynchronous_ || asynchronous_->CanSave());
  }
  void Save(const std::filesystem::path& path) const override;
  void Load(const std::filesystem::path& path) override;

  void MakeRecords();
  void AddCollection(RunSummary& summary);
  void Write(const std::filesystem::path& folder);
  bool StepAsynchronously(const std::atomic<bool>& interrupt);
  void KeepBestLanded();
  void AddUnlearned(RunSummary& summary) const;
  double Busy() const;
  void MentionRetries() const;
  void MentionNoise() const;
  void MentionSlowness();
  void Advise(const std::string& advice) const;
  void WarnIfFruitless(RunSummary& summary) const;
  bool Score(Candidates candidates, const std::atomic<bool>& interrupt);
  void Record(const Candidates& candidates);
  void Update();
  void KeepUnfinishedBest(const Candidates& candidates, const Outcomes& outcomes, Team& team);
  bool BreakOffAfterOverrun();
  void TestIfDue();
  ConstValues Best() const;
  Trial BestTrial() const;
  ConstValues Mean();

  const Launch& launch_;
  Problem& problem_;
  double bytes_;
  Search search_;
  Outcomes outcomes_;
  bool low_rank_;
  Point mean_;  // Empty if the strategy has it as it is.
  // The best of a generation that was cut short, if it beats the search's. No checkpoint has it,
  // because a resume must take the same course as a run that never stopped.
  Point unfinished_best_;
  std::optional<Trial> unfinished_trial_;
  std::optional<Opening> opening_;
  std::string last_cause_;  // Of a failure, while nothing has succeeded.
  std::string advice_if_slow_;
  std::optional<std::pair<std::int64_t, double>> timed_from_;  // Evaluations and seconds.
  std::unique_ptr<History> history_;
  std::optional<Journal> journal_;
  std::unique_ptr<Executor> executor_;
  std::optional<Asynchronous> asynchronous_;  // After all that its threads use.
  bool updating_ = false;
  // Since Start, which moves on by the length of each test of the mean.
  std::chrono::steady_clock::time_point working_since_;
  std::chrono::duration<double> worked_{};
  std::int64_t earlier_evaluations_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_SEARCH_RUN_H_
