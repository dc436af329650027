#ifndef SALTUS_CUSTOM_RULE_H_
#define SALTUS_CUSTOM_RULE_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saltus/api.h"

namespace saltus {

// A number that a config can give a rule, also for each tensor.
struct RuleSetting {
  std::string name;
  double value = 0;  // Where it is declared, its default.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

// One step on one whole tensor.
struct SALTUS_API RuleStep {
  // The value of a declared setting for this tensor. Any other name throws std::invalid_argument.
  double Setting(std::string_view setting) const;

  std::string_view name;
  std::int64_t step;  // 1 on the tensor's first.
  std::span<const float> weights;
  // On entry the gradient, after the loss scale, clipping and L2 decay. Leave the direction here:
  // the weights move against it by the learning rate, with any decoupled decay.
  std::span<float> direction;
  // Arrays of the tensor's size that start at zero, last from step to step, and are saved.
  std::span<const std::span<float>> state;
  std::span<const RuleSetting> settings;
};

struct CustomRule {
  std::vector<RuleSetting> settings{};
  int state_arrays = 0;  // At most 64.
  // Runs on the thread that steps. It should keep nothing outside `state`, or a resumed run will
  // differ. If it throws, the step is left half done.
  std::function<void(const RuleStep&)> compute_direction{};
};

// Makes `optimizer { custom { name: ... } }` choose the rule. A name can be registered once.
SALTUS_API void RegisterRule(const std::string& name, CustomRule rule);

}  // namespace saltus

#endif  // SALTUS_CUSTOM_RULE_H_
