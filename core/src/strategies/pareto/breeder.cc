#include "core/src/strategies/pareto/breeder.h"

#include <algorithm>
#include <cmath>

namespace saltus::internal {

void Breeder::Cross(const Parent& first, Dice& dice, std::span<double> child) const {
  const Parent& mate = parents_.Near(first, 1, dice);
  for (std::size_t i = 0; i < child.size(); ++i) {
    if (dice.Chance(0.5)) continue;
    child[i] = mate.places[i];
    if (i < space_.axes())
      child[i] += 0.02 * dice.Triangular() * (first.places[i] - mate.places[i]);
  }
}

void Breeder::Mutate(Dice& dice, std::span<double> child) const {
  const std::size_t i = dice.Below(child.size());
  if (i >= space_.axes()) {
    const std::size_t count = space_.unordered()[i - space_.axes()];
    child[i] = static_cast<double>(
        (static_cast<std::size_t>(child[i]) + 1 + dice.Below(count - 1)) % count);
    return;
  }
  const Axis& axis = space_.AxisOf(i);
  const double reach =
      axis.bounded() ? 1 : 3 * sigma_ + std::abs(child[i] - parents_.Pick(dice).places[i]);
  // Mostly far enough to reach the next local optimum, and sometimes any distance.
  const std::size_t halvings = dice.Chance(0.25) ? dice.Below(8) : 2 + dice.Below(2);
  double step = std::ldexp(reach * dice.Triangular(), -static_cast<int>(halvings));
  if (axis.range().integer) {
    const Axis::Gaps gaps = axis.GapsAround(std::clamp(child[i], axis.low(), axis.high()));
    step = step < 0 ? std::min(step, -1.5 * gaps.below) : std::max(step, 1.5 * gaps.above);
  }
  child[i] += step;
}

void Breeder::AddDifference(const Parent& from, const Parent& to, double share,
                            std::span<double> child) const {
  for (std::size_t i = 0; i < space_.axes(); ++i)
    child[i] += share * (to.places[i] - from.places[i]);
}

// Many fronts lie on a bound, and others just inside one.
void Breeder::KeepWithinBounds(const Parent& first, Dice& dice, std::span<double> child) const {
  constexpr double kFarthest = 1e30;
  const double kept = dice.Chance(0.5) ? 0 : 0.5;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    const double inside =
        std::clamp(child[i], std::max(axis.low(), -kFarthest), std::min(axis.high(), kFarthest));
    if (inside != child[i]) child[i] = inside + kept * (first.places[i] - inside);
  });
}

void Breeder::Breed(Way way, Dice& dice, std::span<double> child) const {
  const Parent& first = parents_.Pick(dice);
  std::ranges::copy(first.places, child.begin());
  if (way == Way::kCrossover) {
    Cross(first, dice, child);
    if (dice.Chance(0.6)) Mutate(dice, child);
  } else if (way == Way::kMutation) {
    Mutate(dice, child);
  } else if (way == Way::kDifference) {
    const Parent& from = parents_.Near(first, dice.Chance(0.5) ? 6 : 1, dice);
    const Parent& to = parents_.Near(from, 1, dice);
    AddDifference(from, to, 0.35 + 0.8 * dice.Uniform(), child);
  } else {
    for (int i = 0; i < 2; ++i) {
      const Parent& neighbour = parents_.Near(first, 12, dice);
      AddDifference(first, neighbour, dice.Uniform() - 0.33, child);
    }
  }
  KeepWithinBounds(first, dice, child);
  const auto same_value = [&](std::size_t i, const Axis& axis) {
    return axis.range().integer ? axis.ValueAt(child[i]) == axis.ValueAt(first.places[i])
                                : child[i] == first.places[i];
  };
  // A copy of its parent would waste an evaluation.
  for (int tries = 0; tries < 4; ++tries) {
    bool same = std::ranges::equal(child.subspan(space_.axes()),
                                   std::span(first.places).subspan(space_.axes()));
    space_.ForEachAxis(
        [&](std::size_t i, const Axis& axis) { same = same && same_value(i, axis); });
    if (!same) return;
    Mutate(dice, child);
    KeepWithinBounds(first, dice, child);
  }
}

}  // namespace saltus::internal
