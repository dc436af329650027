#include "core/src/run/rollout_run.h"
#include "tasks/src/control/environments.h"
#include "tasks/src/lookup.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

BatchEnvironmentFactory FactoryOf(const Settings& settings) {
  const pb::ControlConfig& control = settings.message.task().control();
  if (!control.has_environment()) {
    settings.Reject("task.control", "",
                    "names no environment; set task.control.environment, or for an environment of "
                    "your own call saltus::Train and saltus::TestPolicy");
  }
  return LookUp<BatchEnvironmentFactory>(
      settings, "task.control.environment", control.environment(),
      {{"cartpole", [] { return std::make_unique<CartPole>(); }},
       {"pendulum", [] { return std::make_unique<Pendulum>(); }}});
}

class ControlTask final : public Task {
 public:
  explicit ControlTask(const Settings& settings)
      : settings_(settings), factory_(FactoryOf(settings)) {}

  double Check() const override { return CheckRollouts(settings_, EnvironmentSource(factory_)); }

  TaskResult Run(const Launch& launch) const override {
    EnvironmentSource source(factory_);
    return ResultOf(RunRollouts(launch, source));
  }

  TestScore Test(const std::filesystem::path& weights, const TestOptions& options) const override {
    return TestPolicy(Policy::Load(weights), factory_, options);
  }

 private:
  const Settings& settings_;
  BatchEnvironmentFactory factory_;
};

}  // namespace

std::unique_ptr<Task> MakeControlTask(const Settings& settings) {
  return std::make_unique<ControlTask>(settings);
}

}  // namespace saltus::internal
