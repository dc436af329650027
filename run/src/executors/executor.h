#ifndef SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
#define SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_

#include <atomic>
#include <memory>

#include "core/src/ranks/team.h"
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
  bool Score(const Candidates& candidates, Outcomes& outcomes, const std::atomic<bool>& interrupt);

 protected:
  std::size_t block_size() const { return evaluator_.block_size(); }
  // Thread-safe, for different workers.
  void ScoreBlock(const Candidates& candidates, const Block& block, Outcomes& outcomes);

 private:
  // Gets every member scored by ScoreBlock, somewhere.
  virtual bool Spread(const Candidates& candidates, Outcomes& outcomes,
                      const std::atomic<bool>& interrupt) = 0;
  void ScoreThroughJournal(const Candidates& candidates, const Block& block, Outcomes& outcomes);

  Evaluator& evaluator_;
  Journal* journal_;
};

// On the config's threads, as many as the work is worth.
std::unique_ptr<Executor> MakeThreadExecutor(const pb::Config& config, Evaluator& evaluator,
                                             Journal* journal);
// On those of all the team's ranks, which all make the same calls.
std::unique_ptr<Executor> MakeRankExecutor(const pb::Config& config, Team& team,
                                           Evaluator& evaluator, Journal* journal);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
