#ifndef SALTUS_RUN_SRC_PROBLEMS_EVALUATOR_H_
#define SALTUS_RUN_SRC_PROBLEMS_EVALUATOR_H_

#include <cstddef>
#include <span>
#include <stdexcept>

#include "base/src/function_ref.h"
#include "base/src/threads.h"
#include "core/src/engine/candidates.h"
#include "core/src/ranking/outcomes.h"

namespace saltus::internal {

// Consecutive members, for one worker to score.
struct Block {
  int worker;
  std::size_t first;
  std::size_t count;

  std::size_t end() const { return first + count; }
};

// One repeat of one member, and the row of outcomes that it goes to.
struct Evaluation {
  std::size_t member;
  std::size_t repeat;
  std::size_t row;
};

// Candidates in, outcomes out. An outcome depends only on its ticket, never on the worker or the
// block. Workers call an evaluator at the same time.
class Evaluator {
 public:
  using Done = FunctionRef<void(const Evaluation&, double seconds)>;

  virtual ~Evaluator() = default;

  // Scoring this many consecutive members at once is the cheapest.
  virtual std::size_t block_size() const = 0;
  // The memory that scoring and the run's result will take. An evaluator allocates it only once it
  // scores, so that a run which does not fit is refused first.
  virtual double Bytes() const { return 0; }

  // How many evaluations it can make at once just now, if it has workers of its own. Otherwise 0.
  virtual int Capacity() const { return 0; }
  // The run is ending, so calls on other threads need not wait for those workers.
  virtual void Halt() {}

  // Fills the row of each of the block's members, with the mean of its repeats. If several members
  // throw, the lowest one's exception comes out.
  virtual void Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) = 0;

  // For a journal or retries: makes just these evaluations, and calls `done` as soon as each has
  // its row. One that an interrupt cut short is left out. The config allows those only where this
  // exists.
  virtual void ScoreEach(const Candidates& /*candidates*/, int /*worker*/,
                         std::span<const Evaluation> /*evaluations*/, Outcomes& /*outcomes*/,
                         Done /*done*/) {
    throw std::logic_error("this evaluator cannot keep a journal");
  }
};

inline int WorkersOf(const pb::Config& config, const Evaluator& evaluator) {
  const int own = evaluator.Capacity();
  return own > 0 ? own : ThreadBudget(config.threads());
}

// Whether each evaluation is known to be worth a thread, however quickly the last ones went.
inline bool IsSlow(const pb::Config& config) {
  return config.journal() || config.task().has_command();
}

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PROBLEMS_EVALUATOR_H_
