#include "policies/src/networks/action_scale.h"

#include <cmath>

#include "policies/src/networks/spaces.h"

namespace saltus::internal {

ActionScale ActionScale::Onto(const ActionSpace& actions) {
  // Environments often write the largest float for no bound.
  constexpr double kNoBound = 1e30;
  ActionScale scale;
  bool changes_any = false;
  for (std::size_t i = 0; i < actions.low.size(); ++i) {
    const bool index = ChoicesOf(actions, i) > 0;
    const double low = index ? -1 : actions.low[i];
    const double high = index ? 1 : actions.high[i];
    const bool has_low = std::abs(low) < kNoBound;
    const bool has_high = std::abs(high) < kNoBound;
    const bool spans = has_low && has_high && low < high;
    scale.origin.push_back(static_cast<float>(spans      ? (low + high) / 2
                                              : has_low  ? low
                                              : has_high ? high
                                                         : 0));
    scale.factor.push_back(static_cast<float>(spans ? (high - low) / 2 : 1));
    changes_any |= scale.origin[i] != 0 || scale.factor[i] != 1;
  }
  return changes_any ? scale : ActionScale();
}

}  // namespace saltus::internal
