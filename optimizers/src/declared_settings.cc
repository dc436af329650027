#include "optimizers/src/declared_settings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

bool Allows(const RuleSetting& setting, double value) {
  return std::isfinite(value) && value >= setting.min && value <= setting.max;
}

}  // namespace

void RequireSoundDeclarations(std::string_view kind, const std::string& name,
                              std::span<const RuleSetting> declared) {
  std::set<std::string> seen;
  for (const RuleSetting& setting : declared) {
    if (!seen.insert(setting.name).second)
      Refuse("{} {} declares the setting {} twice", kind, Quoted(name), Quoted(setting.name));
    if (!Allows(setting, setting.value)) {
      Refuse("{} {} gives the setting {} the default {}, outside its range", kind, Quoted(name),
             Quoted(setting.name), setting.value);
    }
  }
}

std::vector<RuleSetting> ApplyGiven(
    const Settings& settings, std::string_view kind, std::vector<RuleSetting> declared,
    const google::protobuf::RepeatedPtrField<pb::SettingConfig>& given, std::string_view path) {
  for (int i = 0; i < given.size(); ++i) {
    const auto found = std::ranges::find(declared, given[i].name(), &RuleSetting::name);
    if (found == declared.end()) {
      std::string names;
      for (const RuleSetting& setting : declared) names += " " + setting.name;
      settings.Reject(fmt::format("{}[{}].name", path, i), Quoted(given[i].name()),
                      fmt::format("is not among the {}'s settings:{}", kind,
                                  names.empty() ? " it has none" : names));
    }
    if (!Allows(*found, given[i].value())) {
      settings.Reject(fmt::format("{}[{}].value", path, i), fmt::format("{}", given[i].value()),
                      fmt::format("{} must be at least {} and at most {}", found->name, found->min,
                                  found->max));
    }
    found->value = given[i].value();
  }
  return declared;
}

double ValueOfSetting(std::string_view kind, std::span<const RuleSetting> settings,
                      std::string_view name) {
  const auto found = std::ranges::find(settings, name, &RuleSetting::name);
  if (found == settings.end())
    Refuse("the {} asked for the undeclared setting {}", kind, Quoted(name));
  return found->value;
}

}  // namespace saltus::internal
