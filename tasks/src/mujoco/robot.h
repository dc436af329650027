#ifndef SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_
#define SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_

#include <memory>
#include <vector>

#include "proto/src/settings.h"
#include "saltus/environment.h"
#include "tasks/src/mujoco/gauges.h"

namespace saltus::internal {

// A MuJoCo model with the terms of task.mujoco. It never changes, so robots share it.
class RobotModel {
 public:
  // Refuses a file that MuJoCo cannot load, with its message, and terms that do not fit the model.
  explicit RobotModel(const Settings& settings);

  const mjModel_& physics() const { return *physics_; }
  const pb::MujocoConfig& terms() const { return terms_; }
  const std::vector<Gauge>& gauges() const { return gauges_; }

 private:
  pb::MujocoConfig terms_;
  std::shared_ptr<mjModel_> physics_;
  std::vector<Gauge> gauges_;
};

// It observes its positions and then its velocities, and is rewarded for moving forward.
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
  void Observe(std::span<float> observation) const;

  std::shared_ptr<const RobotModel> model_;
  const mjModel_& physics_;
  const pb::MujocoConfig& terms_;
  std::shared_ptr<mjData_> data_;
  double bonus_ = 0;
  std::int64_t steps_left_ = 0;
  std::int64_t steps_ = 0;
  std::vector<double> sums_;  // Of each gauge.
  bool broken_ = false;       // MuJoCo raised an error in this episode.
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_ROBOT_H_
