#include "optimizers/src/registry.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/src/errors.h"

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

bool Allows(const RuleSetting& setting, double value) {
  return std::isfinite(value) && value >= setting.min && value <= setting.max;
}

void CheckSettings(const Settings& settings, const CustomRule& rule,
                   const pb::OptimizerConfig& block, const std::string& parent) {
  for (int i = 0; i < block.custom().setting_size(); ++i) {
    const pb::SettingConfig& given = block.custom().setting(i);
    const std::string path = fmt::format("{}.custom.setting[{}]", parent, i);
    const auto declared =
        std::find_if(rule.settings.begin(), rule.settings.end(),
                     [&](const RuleSetting& setting) { return setting.name == given.name(); });
    if (declared == rule.settings.end()) {
      std::string names;
      for (const RuleSetting& setting : rule.settings) names += " " + setting.name;
      settings.Reject(
          path + ".name", Quoted(given.name()),
          "is not among the rule's settings:" + (names.empty() ? " it has none" : names));
    }
    if (!Allows(*declared, given.value())) {
      settings.Reject(path + ".value", fmt::format("{}", given.value()),
                      fmt::format("{} must be at least {} and at most {}", declared->name,
                                  declared->min, declared->max));
    }
  }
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
  CheckSettings(settings, found->second, optimizer, "optimizer");
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    CheckSettings(settings, found->second, optimizer.parameter(i),
                  fmt::format("optimizer.parameter[{}]", i));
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
  std::set<std::string> declared;
  for (const RuleSetting& setting : rule.settings) {
    if (!declared.insert(setting.name).second)
      Refuse("rule {} declares the setting {} twice", Quoted(name), Quoted(setting.name));
    if (!internal::Allows(setting, setting.value)) {
      Refuse("rule {} gives the setting {} the default {}, outside its range", Quoted(name),
             Quoted(setting.name), setting.value);
    }
  }
  internal::Registry& registry = internal::TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (!registry.rules.emplace(name, std::move(rule)).second)
    Refuse("rule {} is registered already", Quoted(name));
}

double RuleStep::Setting(std::string_view setting) const {
  for (const RuleSetting& declared : settings) {
    if (declared.name == setting) return declared.value;
  }
  Refuse("the rule asked for the undeclared setting {}", Quoted(setting));
}

}  // namespace saltus
