#include "tasks/src/mujoco/sensors.h"

#include <cmath>
#include <numeric>

#include "base/src/errors.h"
#include "tasks/src/mujoco/library.h"

namespace saltus::internal {

SensorValues FindSensor(const Settings& settings, const mjModel& physics, const std::string& path,
                        const std::string& name,
                        const google::protobuf::RepeatedField<std::int64_t>& components) {
  const int id = Mujoco().name_to_id(&physics, mjOBJ_SENSOR, name.c_str());
  if (id < 0) {
    std::vector<std::string> known;
    for (int i = 0; i < physics.nsensor; ++i) {
      if (const char* other = Mujoco().id_to_name(&physics, mjOBJ_SENSOR, i))
        known.emplace_back(other);
    }
    settings.Reject(path, "",
                    fmt::format("the model has no sensor {}; its named sensors are [{}]",
                                Quoted(name), fmt::join(known, ", ")));
  }
  SensorValues values(components.empty() ? physics.sensor_dim[id] : 0);
  std::iota(values.begin(), values.end(), physics.sensor_adr[id]);
  for (const std::int64_t component : components) {
    if (component >= physics.sensor_dim[id]) {
      settings.Reject(path + ".components", std::to_string(component),
                      fmt::format("{} has only {} values, counted from 0", Quoted(name),
                                  physics.sensor_dim[id]));
    }
    values.push_back(physics.sensor_adr[id] + static_cast<int>(component));
  }
  return values;
}

RewardTerm::RewardTerm(const Settings& settings, const mjModel& physics, int index)
    : config_(settings.message.task().mujoco().reward(index)) {
  const std::string path = fmt::format("task.mujoco.reward[{}]", index);
  values_ = FindSensor(settings, physics, path, config_.sensor(), config_.components());
  settings.RejectIf(!config_.has_weight(), path, "needs a weight, which is negative for a cost");
  settings.RejectIf(config_.has_target_sensor() && !config_.target().empty(), path,
                    "takes a target or a target_sensor, and not both");
  if (config_.has_target_sensor())
    target_ = FindSensor(settings, physics, path, config_.target_sensor(), config_.components());
  const std::size_t targets = target_.size() + config_.target().size();
  settings.RejectIf(
      targets != 0 && targets != values_.size(), path,
      fmt::format("has a target of {} values for {} of the sensor's", targets, values_.size()));
}

double RewardTerm::Of(const double* sensordata) const {
  double sum = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    double gap = sensordata[values_[i]];
    if (!target_.empty()) gap -= sensordata[target_[i]];
    if (!config_.target().empty()) gap -= config_.target(static_cast<int>(i));
    sum += config_.measure() == pb::RewardConfig::SUM ? gap : gap * gap;
  }
  return config_.weight() *
         (config_.measure() == pb::RewardConfig::DISTANCE ? std::sqrt(sum) : sum);
}

}  // namespace saltus::internal
