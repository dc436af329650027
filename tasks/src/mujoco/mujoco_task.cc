#include "tasks/src/control/environment_task.h"
#include "tasks/src/mujoco/checksums.h"
#include "tasks/src/mujoco/robot.h"

#ifdef SALTUS_HAS_MUJOCO
#include <mujoco/mujoco.h>
#endif

namespace saltus::internal {

#ifdef SALTUS_HAS_MUJOCO

std::string MujocoVersion() { return mj_versionString(); }

std::unique_ptr<Task> MakeMujocoTask(const Settings& settings) {
  const auto model = std::make_shared<const RobotModel>(settings);
  return std::make_unique<EnvironmentTask<EnvironmentFactory>>(
      [model] { return std::make_unique<Robot>(model); }, ChecksumsOf(model->physics()));
}

#else

std::string MujocoVersion() { return ""; }

std::unique_ptr<Task> MakeMujocoTask(const Settings& settings) {
  settings.Reject("task.mujoco", "", "needs MuJoCo; install libmujoco-dev, and build Saltus again");
}

#endif

}  // namespace saltus::internal
