#ifndef SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_

#include <cstddef>
#include <span>

#include "core/src/engine/search.h"

namespace saltus::internal {

// Scores candidates. An outcome depends only on its ticket, never on the worker or the block.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Scoring this many consecutive members at once is the cheapest.
  virtual std::size_t block_size() const = 0;

  // Scores the current generation's members from `first`, one for each outcome. Workers call this
  // at the same time. If several members throw, the lowest one's exception comes out.
  virtual void Score(const Search& search, int worker, std::size_t first,
                     std::span<Outcome> outcomes) = 0;

  // Follows each Update, for an evaluator that tests the mean.
  virtual void AfterUpdate(Search& /*search*/) {}
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_
