#ifndef SALTUS_CORE_SRC_RUN_POINT_RUN_H_
#define SALTUS_CORE_SRC_RUN_POINT_RUN_H_

#include <cstdint>
#include <optional>

#include "core/src/evaluators/evaluator.h"
#include "core/src/journal/journal.h"
#include "core/src/run/launch.h"

namespace saltus::internal {

// A search for the best point of a function or a command, with its journal.
class PointRun {
 public:
  // The launch outlives it. The rest is as for a Search.
  PointRun(const Launch& launch, Layout layout, ConstValues start, std::uint32_t data_checksum = 0);

  // For an objective: the fitness that `evaluate` gives, unless the journal has it.
  double Score(const Context& context, FunctionRef<std::optional<Trial>()> evaluate);

  // The result stays in the search.
  RunSummary Run(Evaluator& evaluator);

  const Search& search() const { return search_; }
  // Null if it keeps none.
  Journal* journal() { return journal_ ? &*journal_ : nullptr; }

 private:
  const Launch& launch_;
  Search search_;
  std::optional<Journal> journal_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_POINT_RUN_H_
