#ifndef SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_
#define SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_

#include <cstdint>

#include "proto/src/validate.h"
#include "saltus/report.h"

namespace saltus::internal {

// Generations in a row that taught the search nothing.
struct Streaks {
  std::int64_t failed = 0;
  std::int64_t flat = 0;
};

// The first stop rule of a complete config that holds, or kNone. The next generation
// would bring the evaluations to `evaluations`.
StopReason CheckStopRules(const pb::Config& config, std::int64_t evaluations, const Report& report,
                          Streaks streaks);

// The results that the config's quorum stands for, of as many as were asked for.
std::int64_t Quorum(const pb::Config& config, std::int64_t asked);

// Report::progress.
double Progress(const pb::StopConfig& stop, const Report& report);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_STOP_RULES_H_
