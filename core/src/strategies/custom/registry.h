#ifndef SALTUS_CORE_SRC_STRATEGIES_CUSTOM_REGISTRY_H_
#define SALTUS_CORE_SRC_STRATEGIES_CUSTOM_REGISTRY_H_

#include <memory>
#include <string>

#include "proto/src/settings.h"
#include "saltus/custom_strategy.h"

namespace saltus::internal {

// RegisterStrategy. A strategy that it `replaces` lives on in the searches that use it.
void AddStrategy(const std::string& name, CustomStrategy strategy, bool replaces);

// The user's strategy that the config names. Refuses an unknown one.
std::shared_ptr<const CustomStrategy> RegisteredStrategy(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CUSTOM_REGISTRY_H_
