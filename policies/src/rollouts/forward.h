#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_FORWARD_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_FORWARD_H_

#include <cstddef>

#include "base/src/simd.h"
#include "policies/src/networks/network.h"
#include "policies/src/rollouts/packed_weights.h"

namespace saltus::internal {

// A forward pass over `vectors` whole vectors of slots. Slot s uses the weights of lane
// s % lanes. Rows are aligned, and `stride` floats apart.
struct ForwardPass {
  const float* observations;
  float* actions;
  std::size_t stride;
  std::size_t vectors;
  float* scratch;                   // scratch_size() * stride floats.
  std::size_t lanes = SimdLanes();  // Or NarrowLanes().
  // Visits each layer's tiles from the last. It changes no result, but taking turns keeps most of
  // a network that is somewhat larger than the L1 cache inside it.
  bool backward = false;
  float* state = nullptr;  // A row for each value of the network's, which the pass moves on.
};

// Writes scaled and clipped actions, or for a discrete space the first index of the largest output.
// A slot's bits depend only on its weights, its observation and its state.
void Forward(const Network& network, const PackedWeights& weights, const ForwardPass& pass);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_FORWARD_H_
