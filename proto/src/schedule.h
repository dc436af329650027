#ifndef SALTUS_PROTO_SRC_SCHEDULE_H_
#define SALTUS_PROTO_SRC_SCHEDULE_H_

#include <cstdint>
#include <string>

#include "proto/src/settings.h"

namespace saltus::internal {

// The share of its value that a schedule gives at a step, counted from 1.
double ScheduleFactor(const pb::ScheduleConfig& schedule, std::int64_t step);

void ValidateSchedule(const Settings& settings, const pb::ScheduleConfig& schedule,
                      const std::string& path);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_SCHEDULE_H_
