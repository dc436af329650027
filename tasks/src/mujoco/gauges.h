#ifndef SALTUS_TASKS_SRC_MUJOCO_GAUGES_H_
#define SALTUS_TASKS_SRC_MUJOCO_GAUGES_H_

#include <string>
#include <vector>

#include "proto/src/settings.h"
#include "saltus/report.h"

struct mjModel_;
struct mjData_;

namespace saltus::internal {

// A figure of each step of a robot. Its mean over an episode is an output.
struct Gauge {
  enum class Kind : std::uint8_t { kSpeed, kEffort, kContact, kPosition, kSensor };

  // `speed` and `effort` are those of the reward.
  double Read(const mjData_& data, double speed, double effort) const;

  std::string name;
  Kind kind;
  int index = 0;  // Of a geom, or in qpos or sensordata.
};

inline constexpr std::string_view kStepsOutput = "steps";

// For the outputs that the config declares. Refuses one that a robot does not give.
std::vector<Gauge> GaugesFor(const Settings& settings, const mjModel_& physics);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_GAUGES_H_
