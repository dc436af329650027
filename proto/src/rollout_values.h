#ifndef SALTUS_PROTO_SRC_ROLLOUT_VALUES_H_
#define SALTUS_PROTO_SRC_ROLLOUT_VALUES_H_

#include "saltus_private/config.pb.h"

namespace saltus::internal {

inline bool HasRollouts(const pb::Config& config) {
  return config.task().has_control() || config.task().has_mujoco();
}

// The fields that `control` and `mujoco` have in common, from whichever the config has.
inline pb::ControlConfig RolloutValues(const pb::Config& config) {
  if (!config.task().has_mujoco()) return config.task().control();
  const pb::MujocoConfig& robot = config.task().mujoco();
  pb::ControlConfig control;
  control.set_episodes(robot.episodes());
  *control.mutable_network() = robot.network();
  control.set_shared_seeds(robot.shared_seeds());
  control.set_test_every(robot.test_every());
  control.set_test_episodes(robot.test_episodes());
  control.set_final_test_episodes(robot.final_test_episodes());
  return control;
}

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_ROLLOUT_VALUES_H_
