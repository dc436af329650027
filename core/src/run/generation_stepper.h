#ifndef SALTUS_CORE_SRC_RUN_GENERATION_STEPPER_H_
#define SALTUS_CORE_SRC_RUN_GENERATION_STEPPER_H_

#include <limits>
#include <vector>

#include "core/src/evaluators/evaluator.h"
#include "core/src/journal/journal.h"
#include "core/src/ranks/dealer.h"
#include "core/src/run/stepper.h"

namespace saltus::internal {

// A generation: scores every member on the threads of all ranks, and updates the search.
// If the evaluator throws, the search is as it was before the step.
class GenerationStepper final : public Stepper {
 public:
  // The journal, if there is one, is the one that the evaluator writes to.
  GenerationStepper(Search& search, Evaluator& evaluator, Journal* journal = nullptr);

  bool JournalIsEmpty() const override {
    return journal_ != nullptr && !journal_->HasEvaluations();
  }
  void Start() override;
  bool Step(const std::atomic<bool>& interrupt) override;
  const Report& report() const override { return search_.report(); }

  std::vector<double> Variables() const override;
  bool CanSave() const override { return !updating_ && !search_.start_pending(); }
  void Save(const std::filesystem::path& path) const override { search_.Save(path); }
  void Load(const std::filesystem::path& path) override;

 private:
  // These return false after an interrupt.
  bool Score(const std::atomic<bool>& interrupt);
  bool ScoreHere(const std::atomic<bool>& interrupt);
  bool ScoreOnRanks(const std::atomic<bool>& interrupt);

  Search& search_;
  Evaluator& evaluator_;
  Journal* journal_;
  int threads_;
  Dealer dealer_;
  std::size_t block_size_;  // The largest of any rank.
  bool updating_ = false;
  std::vector<Outcome> outcomes_;
  // The work to expect of a generation, and that of the last. It shapes the schedule, which no
  // result depends on.
  double work_seconds_ = std::numeric_limits<double>::infinity();
  double last_seconds_ = work_seconds_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_GENERATION_STEPPER_H_
