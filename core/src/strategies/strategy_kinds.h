#ifndef SALTUS_CORE_SRC_STRATEGIES_STRATEGY_KINDS_H_
#define SALTUS_CORE_SRC_STRATEGIES_STRATEGY_KINDS_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "core/src/strategies/strategy.h"
#include "proto/src/optimizer_values.h"

// The table of how to make each strategy. proto/src/strategy_rules.h has the table of what each
// one's config means.
namespace saltus::internal {

// Each strategy's file defines one. Settings are complete, and they and the space outlive what is
// made.
struct StrategyKind {
  // The start is in coordinates, and an empty one is all zeros. The team shares an update's work.
  std::unique_ptr<Strategy> (*make)(const Settings&, const Space&, ConstValues start, Team&);
  // The memory that it takes with such a population.
  double (*bytes)(const Settings&, const Layout&, std::size_t population);
  // Reads only what sampling needs of a checkpoint. If null, the whole strategy is loaded.
  std::unique_ptr<Distribution> (*load_distribution)(const pb::Config&, const Space&,
                                                     CheckpointReader&) = nullptr;
  // Whether it computes in double. Otherwise it does in float.
  bool in_double = false;
  // After all its restarts.
  std::size_t (*largest_population)(const pb::Config&) = [](const pb::Config& config) {
    return static_cast<std::size_t>(config.population());
  };
  std::string_view (*how_to_shrink)(const pb::Config&) = [](const pb::Config&) {
    return std::string_view(
        "use fewer parameters, fewer threads, a smaller population or an optimizer with less "
        "state");
  };
};

template <class Kind>
std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Space& space,
                                       ConstValues start, Team& team) {
  return std::make_unique<Kind>(settings, space, start, team);
}

// For a config that names a strategy.
const StrategyKind& KindOf(const pb::Config& config);

// Whether a search keeps its points in double. Bounds that its caller gives make it do so too.
inline bool KeepsDoubles(const pb::Config& config) {
  return KindOf(config).in_double || !config.variable().empty() || FreezesAny(config.optimizer());
}
inline bool KeepsDoubles(const pb::Config& config, const Space& space) {
  return KindOf(config).in_double || !space.plain();
}

// For the saved generation only.
std::unique_ptr<Distribution> LoadDistribution(const Settings& settings, const Space& space,
                                               CheckpointReader& checkpoint,
                                               std::int64_t generation);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_STRATEGY_KINDS_H_
