#include "core/src/engine/advice.h"

#include <fmt/format.h>

namespace saltus::internal {

std::string AdviceOnStart(const Search& search) {
  constexpr double kFarOff = 200;
  const pb::Config& config = search.settings().message;
  const std::string strategy = StrategyName(config);
  if (SamplingOf(config).relative || !HasDefaultSigma(search.settings())) return "";
  const double size = search.space().UnitOf(search.best());
  if (size < kFarOff && size > 1 / kFarOff) return "";
  return fmt::format(
      "the start's values are of the size {0:.3g}, but {1}.sigma is {2} by default; set a sigma "
      "that suits them, or set {1}.relative to true",
      size, strategy, SamplingOf(config).sigma);
}

std::string AdviceOnEnd(const Search& search, ConstValues mean) {
  constexpr double kFarTravel = 4;
  const pb::Config& config = search.settings().message;
  const Space& space = search.space();
  if (space.unit() == 1 || RulesOf(config).self_adapting ||
      search.report().stop_reason == StopReason::kTarget ||
      space.UnitOf(mean) < kFarTravel * space.unit())
    return "";
  return fmt::format(
      "the steps were sized for a start of the size {:.3g}, and the search has moved far beyond "
      "that; for longer steps, start again and set {}.sigma",
      space.unit(), StrategyName(config));
}

}  // namespace saltus::internal
