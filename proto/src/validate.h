#ifndef SALTUS_PROTO_SRC_VALIDATE_H_
#define SALTUS_PROTO_SRC_VALIDATE_H_

#include <optional>

#include "proto/src/rollout_values.h"
#include "proto/src/settings.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {

// Refuses a field that breaks the rule which the schema declares for it.
void ValidateFields(const Settings& settings);

// Also refuses fields that contradict each other. The config need not be complete.
void Validate(const Settings& settings);

// The goal that the config's task implies, if it has a task.
std::optional<pb::Config::Goal> GoalOfTask(const pb::Config& config);

// +1 to maximise and -1 to minimise. Times this, higher is always better.
inline double GoalSign(const pb::Config& config) {
  return config.goal() == pb::Config::MINIMIZE ? -1 : 1;
}

// Whether its run tests the mean now and then, and is judged on that.
inline bool JudgedOnTests(const pb::Config& config) {
  return HasRollouts(config) || config.task().has_dataset() || config.task().has_module() ||
         config.has_federation();
}

// A module may have no test, and its target is then for the candidates.
inline bool TargetIsForTests(const pb::Config& config) {
  return config.task().has_module() ? config.task().module().test_every() > 0
                                    : JudgedOnTests(config);
}

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_VALIDATE_H_
