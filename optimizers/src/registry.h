#ifndef SALTUS_OPTIMIZERS_SRC_REGISTRY_H_
#define SALTUS_OPTIMIZERS_SRC_REGISTRY_H_

#include "proto/src/settings.h"
#include "saltus/custom_rule.h"

namespace saltus::internal {

// The user's rule that the settings name. Refuses an unknown rule, and a setting that the rule
// does not declare or that is out of its range.
CustomRule RegisteredRule(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_REGISTRY_H_
