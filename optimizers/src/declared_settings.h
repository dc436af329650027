#ifndef SALTUS_OPTIMIZERS_SRC_DECLARED_SETTINGS_H_
#define SALTUS_OPTIMIZERS_SRC_DECLARED_SETTINGS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proto/src/settings.h"
#include "saltus/custom_rule.h"

namespace saltus::internal {

// What a user's rule or strategy declares. `kind` is "rule" or "strategy".

// Refuses a name that is declared twice, and a default outside its range.
void RequireSoundDeclarations(std::string_view kind, const std::string& name,
                              std::span<const RuleSetting> declared);

// The declared settings with the values of the config's list at `path`. Refuses a setting that is
// not declared, or is out of its range.
std::vector<RuleSetting> ApplyGiven(
    const Settings& settings, std::string_view kind, std::vector<RuleSetting> declared,
    const google::protobuf::RepeatedPtrField<pb::SettingConfig>& given, std::string_view path);

double ValueOfSetting(std::string_view kind, std::span<const RuleSetting> settings,
                      std::string_view name);

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_DECLARED_SETTINGS_H_
