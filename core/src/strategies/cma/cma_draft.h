#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_DRAFT_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_DRAFT_H_

#include <vector>

#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// One candidate of CMA-ES, with what it takes to learn from it generations later.
struct CmaDraft final : public Draft {
  // The space outlives it. The Gaussian has so many axes.
  CmaDraft(const Space& space, std::size_t axes)
      : space(space),
        point(space.layout().size()),
        coordinates(space.searched().size()),
        origin(axes),
        normal(axes),
        step(axes) {}

  void Sample(Ticket /*first*/, std::span<const Values> candidates) const override {
    space.Convert(std::span(point), candidates[0]);
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return std::span(origin); }
  std::size_t population() const override { return 1; }

  void Save(CheckpointWriter& checkpoint) const override {
    checkpoint.WriteCounts({restarts});
    for (const auto* array : {&point, &coordinates, &origin, &normal, &step})
      checkpoint.WriteArray(std::span(*array));
  }
  void Load(CheckpointReader& checkpoint) {
    restarts = checkpoint.ReadCounts<1>()[0];
    checkpoint.ReadArray(std::span(point));
    for (auto* array : {&coordinates, &origin, &normal, &step})
      checkpoint.ReadWithin(*array, 1e240);
    checkpoint.Require(space.Holds(std::span<const double>(point)) && space.HasChoices(coordinates),
                       "a candidate under way");
  }

  const Space& space;
  std::int64_t restarts = 0;  // Before it was drawn.
  std::vector<double> point;
  std::vector<double> coordinates;
  // The m, z and y of the tutorial.
  std::vector<double> origin;
  std::vector<double> normal;
  std::vector<double> step;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_DRAFT_H_
