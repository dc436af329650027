#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_POLICY_STATE_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_POLICY_STATE_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/src/memory.h"
#include "policies/src/networks/network.h"
#include "policies/src/networks/normalizer.h"
#include "policies/src/rollouts/packed_weights.h"
#include "saltus/policy.h"

namespace saltus::internal {

// What is inside a Policy.
struct PolicyState {
  static const PolicyState& Of(const Policy& policy) { return *policy.state_; }
  static Policy MakePolicy(const Network& network, std::span<const float> weights,
                           Normalizer normalizer = {}, std::string spaces = "") {
    return Policy(
        std::make_unique<PolicyState>(network, weights, std::move(normalizer), std::move(spaces)));
  }

  static Policy Load(const WeightsSource& source);
  // What a file of such policies has beside their weights and their normalisers.
  static Metadata Describe(const Network& network, const std::string& spaces);

  PolicyState(Network shape, std::span<const float> values, Normalizer own_normalizer,
              std::string own_spaces);

  Network network;
  std::vector<float> weights;
  Normalizer normalizer;
  // Python's notes on its environment's spaces, which are only kept here.
  std::string spaces;
  PackedWeights packed;
  AlignedArray<float> memory;  // The state of a recurrent network, in rows as well.
  AlignedArray<float> rows;    // The observation, the action and the scratch of a forward pass.
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_POLICY_STATE_H_
