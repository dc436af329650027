#include "core/src/strategies/strategy.h"

#include <stdexcept>

namespace saltus::internal {

void Distribution::Factor(Ticket /*ticket*/, std::span<float> /*factors*/) const {
  throw std::logic_error("this strategy has no low-rank noise");
}

void DecodeMean(const Distribution& distribution, const Space& space, std::int64_t generation,
                Values point) {
  space.layout().RequireSize(SizeOf(point));
  std::visit(
      [&](auto mean) { space.Decode([=](std::size_t i) -> double { return mean[i]; }, point); },
      distribution.MeanAt(generation));
}

}  // namespace saltus::internal
