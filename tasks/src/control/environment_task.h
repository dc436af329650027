#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_

#include "policies/src/training/policy_problem.h"
#include "run/src/loop/search_run.h"
#include "tasks/src/task.h"

namespace saltus::internal {

// The task of a built-in environment, of either kind.
template <class Factory>
class EnvironmentTask final : public Task {
 public:
  // `checksum` stands for any file that defines the environment.
  explicit EnvironmentTask(Factory factory, std::uint32_t checksum = 0)
      : factory_(std::move(factory)), checksum_(checksum) {}

  double Check(const Launch& launch) const override {
    EnvironmentSource source(factory_);
    PolicyProblem problem(launch, source, checksum_);
    return Run(launch, problem).bytes();
  }

  TaskResult Train(const Launch& launch) const override {
    EnvironmentSource source(factory_);
    return ResultOf(PolicyProblem(launch, source, checksum_).Train());
  }

  TestScore Test(const std::filesystem::path& weights, const TaskTest& options) const override {
    return TestPolicy(Policy::Load(weights), factory_, options);
  }

 private:
  Factory factory_;
  std::uint32_t checksum_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
