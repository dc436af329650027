#include "run/src/prior/experience.h"

#include <algorithm>
#include <set>

#include "base/src/portable_math.h"

namespace saltus::internal {

std::size_t EliteSize(const Space& space, std::size_t count) {
  return std::clamp<std::size_t>(count / 10, 1, 4 + 4 * space.axes());
}

Experience ExperienceOf(const Space& space, std::span<const Prior::Known> ranked,
                        std::size_t count) {
  Experience experience{{}, count};
  std::vector<double> lowest(space.axes(), INFINITY);
  std::vector<double> highest(space.axes(), -INFINITY);
  std::vector<std::set<double>> tried(space.unordered().size());
  for (const Prior::Known& one : ranked) {
    std::vector<double> coordinates = space.Encode(std::span(one.point));
    for (std::size_t i = 0; i < space.axes(); ++i) {
      lowest[i] = std::min(lowest[i], coordinates[i]);
      highest[i] = std::max(highest[i], coordinates[i]);
    }
    for (std::size_t i = 0; i < tried.size(); ++i) tried[i].insert(coordinates[space.axes() + i]);
    if (experience.elite.size() < EliteSize(space, count))
      experience.elite.push_back(std::move(coordinates));
  }
  space.ForEachAxis([&](std::size_t i, const Axis& axis) {
    constexpr double kEdge = 0.05;
    const double near = kEdge * (highest[i] - lowest[i]);
    const double beyond = near + (axis.range().integer ? axis.GapsAround(lowest[i]).above * 2 : 0);
    const double best = experience.elite[0][i];
    // Past a bound the axis is mirrored, so its values turn back.
    const bool at_edge =
        (best + near >= highest[i] && axis.Decode(highest[i] + beyond) > axis.Decode(highest[i])) ||
        (best - near <= lowest[i] && axis.Decode(lowest[i] - beyond) < axis.Decode(lowest[i]));
    const bool never_varied = lowest[i] == highest[i];
    experience.breadth.push_back(never_varied ? 1 : at_edge ? 0.25 : 0);
  });
  // If the optimum moves along one variable, or to another choice, the others move too.
  double least = experience.breadth.empty() ? 0 : std::ranges::max(experience.breadth) / 2;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    if (tried[i].size() < space.unordered()[i]) least = 1;
  }
  for (double& share : experience.breadth) share = std::max(share, least);
  return experience;
}

std::vector<double> CentreOf(const Space& space, std::span<const Prior::Known> ranked,
                             double share) {
  const std::vector<double> best = space.Encode(std::span(ranked[0].point));
  std::vector<double> shift(best.size());
  double total = 0;
  for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
    const double weight =
        Log((static_cast<double>(ranked.size()) + 0.5) / (static_cast<double>(rank) + 1));
    const std::vector<double> coordinates = space.Encode(std::span(ranked[rank].point));
    space.ForEachAxis([&](std::size_t i, const Axis& axis) {
      if (!axis.range().integer) shift[i] += weight * (coordinates[i] - best[i]);
    });
    total += weight;
  }
  std::vector<double> centre(space.layout().size());
  space.Decode([&](std::size_t i) { return best[i] + share * shift[i] / total; },
               std::span(centre));
  return centre;
}

}  // namespace saltus::internal
