#include "core/src/engine/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace saltus::internal {
namespace {

// Among many values, one may be tiny by chance.
std::string AdviceOnMixedSizes(const Search& search) {
  constexpr std::size_t kMostChosenValues = 100;
  constexpr double kFarApart = 1e5;
  if (search.space().searched().size() > kMostChosenValues) return "";
  const Space::Sizes sizes = search.space().SizesOf(search.best());
  if (sizes.most < kFarApart * sizes.least) return "";
  return fmt::format(
      "the start's values range from {:.3g} to {:.3g} in size, but all variables without two "
      "bounds "
      "begin with steps of one size; if their units differ, give each two bounds, or `log: true`",
      sizes.least, sizes.most);
}

}  // namespace

std::string AdviceOnStart(const Search& search) {
  constexpr double kFarOff = 200;
  const pb::Config& config = search.settings().message;
  const std::string strategy = StrategyName(config);
  if (SamplingOf(config).relative) return AdviceOnMixedSizes(search);
  if (!HasDefaultSigma(search.settings())) return "";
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

std::vector<std::string> AdviceOnCollection(const Search& search, const Report& figures) {
  const pb::Config& config = search.settings().message;
  const std::vector<const Member*> members = search.collection()->Members();
  std::vector<std::string> advice;
  if (figures.out_of_range > 0) {
    advice.push_back(
        fmt::format("{} of the {} evaluations had a descriptor outside its range, and went to a "
                    "cell at the edge",
                    figures.out_of_range, figures.evaluations));
  }
  if (members.empty()) return advice;
  if (figures.hypervolume == 0 &&
      std::ranges::any_of(config.objective(), &pb::ObjectiveConfig::has_reference))
    advice.emplace_back("the hypervolume is 0, because no member is better than every reference");
  if (figures.score == 0 && SamplingOf(config).worst_fitness) {
    advice.emplace_back(
        "the score is 0, because no member is better than cma_mae.worst_fitness; the search seeks "
        "new cells only where it can beat that fitness");
  }
  const double far = 1e10 * SamplingOf(config).sigma;
  const auto has_run_away = [&](const Member* member) {
    return std::ranges::any_of(search.space().Encode(member->point.values()),
                               [&](double value) { return std::abs(value) > far; });
  };
  if (std::ranges::any_of(members, has_run_away)) {
    advice.emplace_back(
        "some members have run away to huge values, so an objective may improve without limit; "
        "give the variables bounds");
  }
  return advice;
}

}  // namespace saltus::internal
