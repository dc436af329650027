#ifndef SALTUS_CORE_SRC_RUN_ROLLOUT_RUN_H_
#define SALTUS_CORE_SRC_RUN_ROLLOUT_RUN_H_

#include "core/src/evaluators/policy_evaluator.h"
#include "core/src/networks/network.h"
#include "core/src/rollouts/environment_source.h"
#include "core/src/run/launch.h"
#include "saltus/train.h"

// Train on a complete config.
namespace saltus::internal {

// Makes every check that training would, and returns the memory that it needs.
double CheckRollouts(const Settings& settings, const EnvironmentSource& source);

TrainResult RunRollouts(const Launch& launch, EnvironmentSource& source,
                        std::uint32_t data_checksum);

// The same with any evaluator. The policies keep `spaces`.
TrainResult RunPolicySearch(const Launch& launch, const Network& network,
                            PolicyEvaluator& evaluator, const std::string& spaces,
                            std::uint32_t data_checksum);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_ROLLOUT_RUN_H_
