#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_

#include "policies/src/training/policy_problem.h"
#include "tasks/src/task.h"

namespace saltus::internal {

// The task of a built-in environment, of either kind.
template <class Factory>
class EnvironmentTask final : public Task {
 public:
  // `checksum` stands for any file that defines the environment.
  explicit EnvironmentTask(Factory factory, std::uint32_t checksum = 0)
      : factory_(std::move(factory)), source_(factory_), checksum_(checksum) {}

  TaskResult Train(const Launch& launch) const override {
    return ResultOf(PolicyProblem(launch, source_, checksum_).Train());
  }

  TestScore Test(const std::filesystem::path& weights, const TaskTest& options) const override {
    return TestPolicy(Policy::Load(weights), factory_, options);
  }

 private:
  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    return std::make_unique<PolicyProblem>(launch, source_, checksum_);
  }

  Factory factory_;
  mutable EnvironmentSource source_;
  std::uint32_t checksum_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
