#include "tasks/src/control/environment_task.h"
#include "tasks/src/control/environments.h"
#include "tasks/src/lookup.h"

namespace saltus::internal {
namespace {

BatchEnvironmentFactory FactoryOf(const Settings& settings) {
  const pb::ControlConfig& control = settings.message.task().control();
  settings.RejectIf(!control.gymnasium().empty(), "task.control.gymnasium",
                    "is trained from Python; pass this config to saltus.train");
  if (!control.has_environment()) {
    settings.Reject("task.control", "",
                    "names no environment; set task.control.environment, or for an environment of "
                    "your own pass it to saltus.train in Python, or to saltus::Train in C++");
  }
  return LookUp<BatchEnvironmentFactory>(
      settings, "task.control.environment", control.environment(),
      {{"acrobot", [] { return std::make_unique<Acrobot>(); }},
       {"mountain_car", [] { return std::make_unique<MountainCar>(); }},
       {"cartpole", [] { return std::make_unique<CartPole>(); }},
       {"cartpole_positions", [] { return std::make_unique<CartPolePositions>(); }},
       {"pendulum", [] { return std::make_unique<Pendulum>(); }}});
}

}  // namespace

std::unique_ptr<Task> MakeControlTask(const Settings& settings) {
  return std::make_unique<EnvironmentTask<BatchEnvironmentFactory>>(settings.message,
                                                                    FactoryOf(settings));
}

}  // namespace saltus::internal
