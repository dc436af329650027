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

// Checksums of a file that defines an environment.
struct ModelChecksums {
  std::uint32_t outline = 0;  // It is the same in every version of the simulator.
  // Of all that the simulator makes of the file. It holds only for that version, which is not 0.
  std::uint32_t whole = 0;
  std::uint32_t simulator_version = 0;
};

// A policy for an environment. Its state is the observation normaliser, which is frozen within a
// generation, and then takes in each member's observations, in their order.
class PolicyProblem final : public Problem {
 public:
  // The policies keep `spaces`.
  PolicyProblem(const Launch& launch, std::unique_ptr<PolicyEvaluator> evaluator,
                ModelChecksums model, std::string spaces);
  // On the launch's threads. The source outlives it.
  PolicyProblem(const Launch& launch, EnvironmentSource& source, ModelChecksums model = {});

  // Runs its search to the end, and tests the final mean.
  TrainResult Train();

  Evaluator& evaluator() override { return *evaluator_; }
  void Write(const std::filesystem::path& folder, const Standing& standing) const override;
  void Watch(const Collection& collection) override { collection_ = &collection; }
  std::vector<double> Context() const override;
  void DescribeMembers(Metadata& metadata, ExactTensors& exact) const override;
  void Prepare(std::int64_t generation) override;
  void Learn(const Outcomes& outcomes) override;
  Ending Overrun() override;
  TestScore Test(std::span<const float> mean) override;
  void KeepAsBest() override { observed_at_best_ = observed_; }
  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint) override;

 private:
  Point Start();
  // Converts start weights that saw undivided bytes, and mentions what else their file had
  // otherwise.
  void Reconcile(Metadata there, std::span<float> weights) const;
  TestScore FinalTest(std::span<const float> mean);
  void KeepFinalTest(TestScore score, RunSummary& summary) const;
  void RequireSameModel(CheckpointReader& checkpoint) const;
  bool has_members() const { return collection_ != nullptr && collection_->size() > 0; }
  // A member keeps the normaliser that it was scored with.
  Normalizer NormalizerOf(const Member& member) const;
  Normalizer NormalizerFrom(const Moments& observed) const;
  Normalizer NormalizerOfMean() const;
  Policy LastPolicy(const Standing& standing) const;
  Policy BestPolicy(const Standing& standing) const;

  const Launch& launch_;
  std::unique_ptr<PolicyEvaluator> evaluator_;
  ModelChecksums model_;
  std::string spaces_;
  const Collection* collection_ = nullptr;
  // In training: so far, and when the best test was made.
  Moments observed_;
  Moments observed_at_best_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_POLICY_PROBLEM_H_
