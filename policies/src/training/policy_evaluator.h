#ifndef SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_
#define SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_

#include <utility>

#include "core/src/noise/stream.h"
#include "policies/src/networks/network.h"
#include "policies/src/networks/normalizer.h"
#include "proto/src/rollout_values.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Scores a policy by its mean return. With `normalize`, a member's bytes are the Moments of what it
// observed.
class PolicyEvaluator : public Evaluator {
 public:
  PolicyEvaluator(const pb::Config& config, const EnvironmentSpec& spec)
      : control_(RolloutValues(config)),
        network_(spec.observations, control_.network(), spec.actions) {}

  // Plays one policy in test mode. Episode i starts from seeds.Bits(i).
  virtual TestScore Test(std::span<const float> weights, const Normalizer& normalizer,
                         std::int64_t episodes, const Stream& seeds) = 0;

  const pb::ControlConfig& control() const { return control_; }
  const Network& network() const { return network_; }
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
  Normalizer normalizer_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_POLICY_EVALUATOR_H_
