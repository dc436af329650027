#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_LOW_RANK_FORWARD_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_LOW_RANK_FORWARD_H_

#include "core/src/noise/low_rank.h"
#include "policies/src/rollouts/forward.h"

namespace saltus::internal {

// Candidates that share the mean's matrices, and differ by their factors.
struct FactoredWeights {
  const LowRankNoise& noise;
  std::span<const float> mean;
  // Value p of the factors of slot s is at factors[p * stride + s].
  const float* factors;
  std::size_t stride;
};

// The vectors of members with which a shared product is fastest.
std::size_t LowRankVectors();

// As Forward, with a member in each slot. A layer is W x, for all slots at once, plus A (B x).
void Forward(const Network& network, const FactoredWeights& weights, const ForwardPass& pass);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_LOW_RANK_FORWARD_H_
