#ifndef SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_
#define SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_

#include <memory>
#include <vector>

#include "base/src/function_ref.h"
#include "proto/src/settings.h"
#include "saltus/environment.h"
#include "tasks/src/mujoco/gauges.h"
#include "tasks/src/mujoco/sensors.h"

namespace saltus::internal {

// A MuJoCo model with the terms of task.mujoco. It never changes, so robots share it.
class RobotModel {
 public:
  // Refuses a file that MuJoCo cannot load, with its message, and terms that do not fit the model.
  explicit RobotModel(const Settings& settings);

  const mjModel_& physics() const { return *physics_; }
  const pb::MujocoConfig& terms() const { return terms_; }
  const std::vector<Gauge>& gauges() const { return gauges_; }
  const std::vector<RewardTerm>& rewards() const { return rewards_; }
  // For each `healthy` range.
  const std::vector<SensorValues>& healthy_sensors() const { return healthy_sensors_; }
  // -1 if there is none.
  int forward_body() const { return forward_body_; }
  // What a step must compute, beyond the motion.
  bool reads_sensors() const { return reads_sensors_; }
  bool reads_contacts() const { return reads_contacts_; }

 private:
  void CheckRanges(const Settings& settings);
  void FindReadings(const Settings& settings);

  pb::MujocoConfig terms_;
  std::shared_ptr<mjModel_> physics_;
  std::vector<Gauge> gauges_;
  std::vector<RewardTerm> rewards_;
  std::vector<SensorValues> healthy_sensors_;
  int forward_body_ = -1;
  bool reads_sensors_ = false;
  bool reads_contacts_ = false;
};

// docs/robots.md defines what it observes, and what it is rewarded for.
class Robot final : public Environment {
 public:
  explicit Robot(std::shared_ptr<const RobotModel> model);

  EnvironmentSpec Spec() const override;
  void Reset(std::uint64_t seed, Mode mode, std::span<float> observation) override;
  StepResult Step(std::span<const float> action, std::span<float> observation) override;
  Outputs EpisodeOutputs() const override;

  // The positions and velocities, end to end, that a seed starts from.
  std::vector<double> StartOf(std::uint64_t seed) const;
  // Starts an episode from such a state.
  void Place(std::span<const double> state, Mode mode, std::span<float> observation);

 private:
  bool BlewUp() const;
  bool Healthy() const;
  std::span<const double> Reading(int observed) const;
  void Observe(std::span<float> observation) const;
  double Progress() const;  // Along the way forward.
  double ContactCost() const;
  void ReadSensors();
  // Calls MuJoCo, and notes an error.
  void Simulate(FunctionRef<void()> calls);

  std::shared_ptr<const RobotModel> model_;
  const mjModel_& physics_;
  const pb::MujocoConfig& terms_;
  std::shared_ptr<mjData_> data_;
  std::shared_ptr<mjData_> probe_;  // Only if sensors are read.
  double bonus_ = 0;
  std::int64_t steps_left_ = 0;
  std::int64_t steps_ = 0;
  std::vector<double> sums_;  // Of each gauge.
  bool broken_ = false;       // MuJoCo raised an error in this episode.
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_
