#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_PACKED_WEIGHTS_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_PACKED_WEIGHTS_H_

#include <cstddef>
#include <span>

#include "base/src/memory.h"
#include "policies/src/networks/network.h"

namespace saltus::internal {

// A network's weights in the order in which the forward pass reads them. Each layer is a run of
// tiles of kTileOutputs neurons, then its remaining neurons as tiles of one. A tile is its biases,
// then its weights input by input. Each weight is `lanes` floats: one for each member, or a single
// one that all lanes share.
class PackedWeights {
 public:
  static constexpr std::size_t kTileOutputs = 8;
  // Members are packed this many at a time.
  static constexpr std::size_t kQuad = 4;

  // Room for one member in each lane. `lanes` is a multiple of kQuad.
  PackedWeights(const Network& network, std::size_t lanes);
  // One set of weights, in the network's layout, for all lanes.
  PackedWeights(const Network& network, std::span<const float> weights);

  // Fills kQuad lanes from as many rows in the network's layout.
  void PackQuad(const Network& network, const float* rows, std::size_t stride,
                std::size_t first_lane);

  bool shared() const { return lanes_ == 1; }
  const float* data() const { return values_.data(); }

 private:
  std::size_t lanes_;
  AlignedArray<float> values_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_PACKED_WEIGHTS_H_
