#include "tasks/src/control/environment_task.h"
#include "tasks/src/mujoco/checksums.h"
#include "tasks/src/mujoco/robot.h"

#ifdef SALTUS_HAS_MUJOCO
#include "tasks/src/mujoco/library.h"
#endif

namespace saltus::internal {

#ifdef SALTUS_HAS_MUJOCO

std::string MujocoVersion() {
  try {
    return Mujoco().version_string();
  } catch (const std::invalid_argument&) {
    return "(cannot be loaded here)";
  }
}

std::unique_ptr<Task> MakeMujocoTask(const Settings& settings) {
  const auto model = std::make_shared<const RobotModel>(settings);
  return std::make_unique<EnvironmentTask<EnvironmentFactory>>(
      settings.message, [model] { return std::make_unique<Robot>(model); },
      ChecksumsOf(model->physics()));
}

#else

std::string MujocoVersion() { return ""; }

std::unique_ptr<Task> MakeMujocoTask(const Settings& settings) {
  settings.Reject(
      "task.mujoco", "",
      "this program was built without MuJoCo; build it again with -DSALTUS_WITH_MUJOCO=ON");
}

#endif

}  // namespace saltus::internal
