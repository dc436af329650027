#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_

#include "policies/src/training/policy_problem.h"
#include "tasks/src/task.h"

namespace saltus::internal {

// The task of a built-in environment, of either kind.
template <class Factory>
class EnvironmentTask final : public Task {
 public:
  explicit EnvironmentTask(Factory factory, ModelChecksums model = {})
      : factory_(std::move(factory)), source_(factory_), model_(model) {}

  TaskResult Train(const Launch& launch) const override {
    return ResultOf(PolicyProblem(launch, source_, model_).Train());
  }

  TestScore Test(const std::filesystem::path& weights, const TaskTest& options) const override {
    return TestPolicy(Policy::Load(weights), factory_, options);
  }

 private:
  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    return std::make_unique<PolicyProblem>(launch, source_, model_);
  }

  Factory factory_;
  mutable EnvironmentSource source_;
  ModelChecksums model_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
