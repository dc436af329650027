#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_

#include "core/src/run/rollout_run.h"
#include "tasks/src/task.h"

namespace saltus::internal {

// The task of a built-in environment, of either kind.
template <class Factory>
class EnvironmentTask final : public Task {
 public:
  // `checksum` stands for any file that defines the environment.
  EnvironmentTask(const Settings& settings, Factory factory, std::uint32_t checksum = 0)
      : settings_(settings), factory_(std::move(factory)), checksum_(checksum) {}

  double Check() const override { return CheckRollouts(settings_, EnvironmentSource(factory_)); }

  TaskResult Run(const Launch& launch) const override {
    EnvironmentSource source(factory_);
    return ResultOf(RunRollouts(launch, source, checksum_));
  }

  TestScore Test(const std::filesystem::path& weights, const TaskTest& options) const override {
    return TestPolicy(Policy::Load(weights), factory_, options);
  }

 private:
  const Settings& settings_;
  Factory factory_;
  std::uint32_t checksum_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
