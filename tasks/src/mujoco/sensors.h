#ifndef SALTUS_TASKS_SRC_MUJOCO_SENSORS_H_
#define SALTUS_TASKS_SRC_MUJOCO_SENSORS_H_

#include <string>
#include <vector>

#include "proto/src/settings.h"

struct mjModel_;

namespace saltus::internal {

// Some of a sensor's values, by their places in `sensordata`.
using SensorValues = std::vector<int>;

// All of them, if there are no `components`. `path` is the block that names it, for a refusal.
SensorValues FindSensor(const Settings& settings, const mjModel_& physics, const std::string& path,
                        const std::string& name,
                        const google::protobuf::RepeatedField<std::int64_t>& components);

// One `reward` block of a robot.
class RewardTerm {
 public:
  // Refuses a block that does not fit the model.
  RewardTerm(const Settings& settings, const mjModel_& physics, int index);

  double Of(const double* sensordata) const;

 private:
  pb::RewardConfig config_;
  SensorValues values_;
  SensorValues target_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_SENSORS_H_
