#ifndef SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
#define SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_

#include <atomic>
#include <vector>

#include "run/src/journal/journal.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Where evaluations run. It tries a failed one again as often as the config says. It looks in any
// journal before each attempt, and adds to it after.
class Executor {
 public:
  // The journal may be null. It and the evaluator outlive the executor.
  Executor(const pb::Config& config, Evaluator& evaluator, Journal* journal)
      : evaluator_(evaluator), journal_(journal), retries_(config.retries()) {}
  virtual ~Executor() = default;

  // Fills a row of outcomes for each candidate, on every rank. Returns false after an interrupt.
  // Then, and after an exception, only the members that this rank finished have not failed.
  bool Score(const Candidates& candidates, Outcomes& outcomes, const std::atomic<bool>& interrupt);
  // Scores on this thread, as one of several. An interrupt leaves rows that have failed.
  void ScoreHere(const Candidates& candidates, int worker, Outcomes& outcomes,
                 const std::atomic<bool>& interrupt);
  // On this rank, since the executor was made. Very quick evaluations are not timed.
  std::int64_t retries_made() const { return retries_made_; }
  double busy_seconds() const { return busy_seconds_; }

 protected:
  Journal* journal() const { return journal_; }
  std::size_t block_size() const { return evaluator_.block_size(); }
  // Thread-safe, for different workers.
  void ScoreBlock(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  void ScoreTimed(const Candidates& candidates, const Block& block, Outcomes& outcomes);

 private:
  // Gets every member scored by ScoreBlock, somewhere.
  virtual bool Spread(const Candidates& candidates, Outcomes& outcomes,
                      const std::atomic<bool>& interrupt) = 0;
  void ScoreOneByOne(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  void Attempt(const Candidates& candidates, int worker, std::vector<Evaluation> evaluations,
               Outcomes& outcomes);

  Evaluator& evaluator_;
  Journal* journal_;
  std::size_t retries_;
  std::atomic<std::int64_t> retries_made_ = 0;
  std::atomic<double> busy_seconds_ = 0;
  std::atomic<const std::atomic<bool>*> interrupt_ = nullptr;  // Of the calls that are under way.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_EXECUTOR_H_
