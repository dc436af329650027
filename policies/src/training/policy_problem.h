#ifndef SALTUS_POLICIES_SRC_TRAINING_POLICY_PROBLEM_H_
#define SALTUS_POLICIES_SRC_TRAINING_POLICY_PROBLEM_H_

#include <memory>
#include <string>

#include "policies/src/rollouts/environment_source.h"
#include "policies/src/training/policy_evaluator.h"
#include "run/src/loop/launch.h"
#include "run/src/problems/problem.h"
#include "saltus/train.h"

namespace saltus::internal {

// A policy for an environment. Its state is the observation normaliser, which is frozen within a
// generation, and then takes in each member's observations, in their order.
class PolicyProblem final : public Problem {
 public:
  // `checksum` stands for any file that defines the environment. The policies keep `spaces`.
  PolicyProblem(const Launch& launch, std::unique_ptr<PolicyEvaluator> evaluator,
                std::uint32_t checksum, std::string spaces);
  // On the launch's threads. The source outlives it.
  PolicyProblem(const Launch& launch, EnvironmentSource& source, std::uint32_t checksum = 0);

  // Runs its search to the end, and tests the final mean.
  TrainResult Train();

  Evaluator& evaluator() override { return *evaluator_; }
  void Write(const std::filesystem::path& folder, const Standing& standing) const override;
  void Prepare(std::int64_t generation) override;
  void Learn(const Outcomes& outcomes) override;
  TestScore Test(std::span<const float> mean) override;
  void KeepAsBest() override { observed_at_best_ = observed_; }
  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint) override;

 private:
  Point Start();
  Policy LastPolicy(const Standing& standing) const;
  Policy BestPolicy(const Standing& standing) const;

  const Launch& launch_;
  std::unique_ptr<PolicyEvaluator> evaluator_;
  std::string spaces_;
  // In training: so far, and when the best test was made.
  Moments observed_;
  Moments observed_at_best_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_POLICY_PROBLEM_H_
