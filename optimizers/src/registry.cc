#include "optimizers/src/registry.h"

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "base/src/errors.h"
#include "optimizers/src/declared_settings.h"

namespace saltus {
namespace internal {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, CustomRule> rules;
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

CustomRule RegisteredRule(const Settings& settings) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.rules.find(optimizer.custom().name());
  if (found == registry.rules.end()) {
    std::string names;
    for (const auto& rule : registry.rules) names += " " + rule.first;
    settings.Reject("optimizer.custom.name", Quoted(optimizer.custom().name()),
                    "is not among the rules given to saltus::RegisterRule:" +
                        (names.empty() ? " there are none" : names));
  }
  const std::vector<RuleSetting>& declared = found->second.settings;
  ApplyGiven(settings, "rule", declared, optimizer.custom().setting(), "optimizer.custom.setting");
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    ApplyGiven(settings, "rule", declared, optimizer.parameter(i).custom().setting(),
               fmt::format("optimizer.parameter[{}].custom.setting", i));
  }
  return found->second;
}

}  // namespace internal

using internal::Quoted;
using internal::Refuse;

void RegisterRule(const std::string& name, CustomRule rule) {
  constexpr int kMostArrays = 64;
  if (name.empty() || !rule.compute_direction)
    Refuse("rule {} needs a name and a `compute_direction` function", Quoted(name));
  if (rule.state_arrays < 0 || rule.state_arrays > kMostArrays) {
    Refuse("rule {} has state_arrays = {}: must be from 0 to {}", Quoted(name), rule.state_arrays,
           kMostArrays);
  }
  internal::RequireSoundDeclarations("rule", name, rule.settings);
  internal::Registry& registry = internal::TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (!registry.rules.emplace(name, std::move(rule)).second)
    Refuse("rule {} is registered already", Quoted(name));
}

double RuleStep::Setting(std::string_view setting) const {
  return internal::ValueOfSetting("rule", settings, setting);
}

}  // namespace saltus
