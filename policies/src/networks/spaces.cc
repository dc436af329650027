#include "policies/src/networks/spaces.h"

#include <limits>
#include <utility>

#include "base/src/errors.h"

namespace saltus {
namespace internal {
namespace {

void RequireWidth(std::string_view what, std::int64_t width) {
  if (width < 1 || width > kWidestSpace) {
    Refuse("an environment's {} = {}: must be at least 1 and at most {}", what, width,
           kWidestSpace);
  }
}

}  // namespace

void RequireValid(const ActionSpace& actions) {
  if (actions.choices != 0) return RequireWidth("action choices", actions.choices);
  RequireWidth("number of actions", std::ssize(actions.low));
  if (actions.high.size() != actions.low.size()) {
    Refuse("an environment's actions have {} lower bounds but {} upper bounds", actions.low.size(),
           actions.high.size());
  }
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (std::size_t i = 0; i < actions.low.size(); ++i) {
    if (!(actions.low[i] <= actions.high[i]) || actions.low[i] == kInfinity ||
        actions.high[i] == -kInfinity) {
      Refuse("an environment's action {} has the bounds [{}, {}], which hold no number", i,
             actions.low[i], actions.high[i]);
    }
  }
}

void RequireValid(const EnvironmentSpec& spec) {
  RequireWidth("observations", spec.observations);
  RequireValid(spec.actions);
  if (spec.max_steps < 1)
    Refuse("an environment's max_steps = {}: must be at least 1", spec.max_steps);
}

}  // namespace internal

ActionSpace Discrete(std::int64_t choices) {
  internal::RequireWidth("action choices", choices);
  return {.choices = choices};
}

ActionSpace Continuous(std::int64_t count, float low, float high) {
  internal::RequireWidth("number of actions", count);
  return Continuous(std::vector<float>(count, low), std::vector<float>(count, high));
}

ActionSpace Continuous(std::vector<float> low, std::vector<float> high) {
  ActionSpace actions{.low = std::move(low), .high = std::move(high)};
  internal::RequireValid(actions);
  return actions;
}

}  // namespace saltus
