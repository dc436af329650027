#include "tests/support/rules.h"

#include <cmath>

namespace saltus::test {
namespace {

void Direct(const RuleStep& step) {
  const auto decay = static_cast<float>(step.Setting("decay"));
  const auto slowing = static_cast<float>(std::pow(step.step, 0.1));
  for (std::size_t i = 0; i < step.direction.size(); ++i) {
    step.state[0][i] = decay * step.state[0][i] + step.direction[i];
    step.direction[i] = step.state[0][i] / slowing;
  }
}

[[maybe_unused]] const bool kRegistered =
    (RegisterRule(
         "test_rule",
         {.settings = {{"decay", 0.5, 0, 1}}, .state_arrays = 1, .compute_direction = Direct}),
     true);

}  // namespace
}  // namespace saltus::test
