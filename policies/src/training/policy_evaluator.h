#ifndef SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_
#define SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_

#include <utility>

#include "core/src/noise/stream.h"
#include "policies/src/networks/network.h"
#include "policies/src/networks/normalizer.h"
#include "policies/src/rollouts/runner_pool.h"
#include "proto/src/output_values.h"
#include "proto/src/rollout_values.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

inline Network NetworkOf(const pb::Config& config, const EnvironmentSpec& spec) {
  return {spec.observations, RolloutValues(config).network(), spec.actions, config.revision() >= 2,
          spec.images};
}

// None, if only the return counts.
inline std::vector<std::string> DeclaredOutputs(const pb::Config& config) {
  return DeclaresOutputs(config) ? OutputNames(config) : std::vector<std::string>();
}

// Scores a policy by its mean return, or by the means of its declared outputs. With `normalize`, a
// member's bytes are the Moments of what it observed.
class PolicyEvaluator : public Evaluator {
 public:
  PolicyEvaluator(const pb::Config& config, const EnvironmentSpec& spec)
      : control_(RolloutValues(config)),
        network_(NetworkOf(config, spec)),
        outputs_(DeclaredOutputs(config)) {}

  virtual TestScore Test(const PolicyTest& test) = 0;
  // As in EpisodeWatch, for the episodes of this process.
  virtual StopReason overrun() const = 0;

  const pb::ControlConfig& control() const { return control_; }
  const Network& network() const { return network_; }
  const std::vector<std::string>& outputs() const { return outputs_; }
  // For all members, until the next call.
  void set_normalizer(Normalizer normalizer) { normalizer_ = std::move(normalizer); }

 protected:
  std::uint64_t EpisodeSeed(const Candidates& candidates, std::size_t member,
                            std::size_t episode) const {
    return candidates.Seed(control_.shared_seeds() ? 0 : member, episode);
  }
  std::size_t episodes() const { return control_.episodes(); }
  const Normalizer& normalizer() const { return normalizer_; }

 private:
  pb::ControlConfig control_;
  Network network_;
  std::vector<std::string> outputs_;
  Normalizer normalizer_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_
