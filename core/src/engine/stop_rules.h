#ifndef SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_
#define SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_

#include <cstdint>

#include "saltus/report.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Generations in a row that taught the search nothing.
struct Streaks {
  std::int64_t failed = 0;
  std::int64_t flat = 0;
};

// +1 to maximise and -1 to minimise. Times this, higher is always better.
inline double GoalSign(const pb::Config& config) {
  return config.goal() == pb::Config::MINIMIZE ? -1 : 1;
}

// The first stop rule of a complete config that holds, or kNone. A generation costs `evaluations`.
StopReason CheckStopRules(const pb::Config& config, std::int64_t evaluations, const Report& report,
                          Streaks streaks);

// The results that the config's quorum stands for, of as many as were asked for.
std::int64_t Quorum(const pb::Config& config, std::int64_t asked);

// Report::progress.
double Progress(const pb::StopConfig& stop, const Report& report);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_
