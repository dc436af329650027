#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_

#include "policies/src/rollouts/policy_state.h"
#include "policies/src/training/policy_problem.h"
#include "policies/src/training/policy_test.h"
#include "tasks/src/task.h"

namespace saltus::internal {

// The task of a built-in environment, of either kind.
template <class Factory>
class EnvironmentTask final : public Task {
 public:
  // The config outlives it.
  EnvironmentTask(const pb::Config& config, Factory factory, ModelChecksums model = {})
      : config_(config), factory_(std::move(factory)), source_(factory_), model_(model) {}

  TaskResult Train(const Launch& launch) const override {
    return ResultOf(PolicyProblem(launch, source_, model_).Train());
  }

  TestScore Test(const WeightsSource& weights, const TaskTest& options) const override {
    Stream seeds{options.seed, Purpose::kTestSeed};
    TestOptions played = options;
    if (options.replay) {
      const pb::ControlConfig control = RolloutValues(config_);
      seeds = SeedsOf(options.seed, {options.replay->generation,
                                     control.shared_seeds() ? 0 : options.replay->member});
      played.episodes = control.episodes();
    }
    return PlayPolicy(PolicyState::Load(weights), source_, played, seeds,
                      options.replay ? Mode::kTrain : Mode::kTest, DeclaredOutputs(config_));
  }

 private:
  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    return std::make_unique<PolicyProblem>(launch, source_, model_);
  }

  const pb::Config& config_;
  Factory factory_;
  mutable EnvironmentSource source_;
  ModelChecksums model_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENT_TASK_H_
