#ifndef SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
#define SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_

#include <algorithm>
#include <atomic>
#include <vector>

#include "run/src/journal/journal.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Where evaluations run. It looks in any journal before each evaluation, and adds to it after.
class Executor {
 public:
  // The journal may be null. Both outlive it.
  Executor(Evaluator& evaluator, Journal* journal) : evaluator_(evaluator), journal_(journal) {}
  virtual ~Executor() = default;

  // Fills a row of outcomes for each candidate, on every rank. Returns false after an interrupt.
  bool Score(const Candidates& candidates, Outcomes& outcomes, const std::atomic<bool>& interrupt) {
    outcomes.Resize(candidates.size());
    const bool whole = Spread(candidates, outcomes, interrupt);
    if (journal_ != nullptr) journal_->Collect();
    return whole;
  }

 protected:
  std::size_t block_size() const { return evaluator_.block_size(); }
  // Thread-safe, for different workers.
  void ScoreBlock(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
    if (journal_ == nullptr) return evaluator_.Score(candidates, block, outcomes);
    for (std::size_t first = block.first; first < block.end(); first += block_size()) {
      const Block part{block.worker, first, std::min(block_size(), block.end() - first)};
      ScoreThroughJournal(candidates, part, outcomes);
    }
  }

 private:
  // Gets every member scored by ScoreBlock, somewhere.
  virtual bool Spread(const Candidates& candidates, Outcomes& outcomes,
                      const std::atomic<bool>& interrupt) = 0;
  void ScoreThroughJournal(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
    const std::size_t repeats = candidates.repeats();
    OutcomeColumns columns = outcomes.columns();
    columns.causes = true;
    Outcomes each(columns, block.count * repeats);
    std::vector<Evaluation> missing;
    for (std::size_t row = 0; row < each.size(); ++row) {
      const Evaluation one{block.first + row / repeats, row % repeats, row};
      if (!journal_->Find(candidates, one, each)) missing.push_back(one);
    }
    const auto add = [&](const Evaluation& one, double seconds) {
      journal_->Add(candidates, one, each, seconds);
    };
    const auto pay = [&](std::span<const Evaluation> evaluations) {
      evaluator_.ScoreEach(candidates, block.worker, evaluations, each, add);
    };
    if (journal_->reuses_equal_points()) {
      for (const Evaluation& one : missing)
        journal_->ReuseOr(candidates, one, each, [&] { pay({&one, 1}); });
    } else if (!missing.empty()) {
      pay(missing);
    }
    for (std::size_t i = 0; i < block.count; ++i)
      outcomes.SetToMean(block.first + i, each, i * repeats, repeats);
  }

  Evaluator& evaluator_;
  Journal* journal_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
