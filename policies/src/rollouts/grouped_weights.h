#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_WEIGHTS_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_WEIGHTS_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/src/arithmetic.h"
#include "base/src/memory.h"
#include "base/src/simd.h"
#include "policies/src/rollouts/packed_weights.h"

namespace saltus::internal {

// Where a layer's weights lie for a group of 1, 2 or 4 members. Each weight is a float for each
// member, so a vector holds several neurons. The neurons that PackedWeights puts in whole tiles
// come first, in panels of up to kPanelVectors vectors. A panel is its biases, then its weights
// input by input. Each remaining neuron is then a row: its bias, three zeros and its weights.
struct GroupLayer {
  static constexpr std::size_t kPanelVectors = 8;
  static constexpr std::size_t kRowStart = 4;

  GroupLayer(const Network::Layer& layer, std::size_t members, std::size_t lanes, std::size_t first)
      : tiled(layer.outputs / PackedWeights::kTileOutputs * PackedWeights::kTileOutputs),
        width(RoundUp(tiled * members, lanes)),
        row_size(RoundUp((kRowStart + layer.inputs) * members, lanes)),
        panels(first),
        rows(panels + width * (1 + layer.inputs)),
        end(rows + row_size * (layer.outputs - tiled)) {}

  std::size_t tiled;  // Neurons.
  std::size_t width;  // Of all panels, in floats.
  std::size_t row_size;
  // Positions among the group's weights.
  std::size_t panels;
  std::size_t rows;
  std::size_t end;
};

// The weights of a few members, with a layer's neurons in the lanes. Fewer members than a vector
// has lanes can stay in a cache that a member in each lane would overflow. It takes no
// convolutions.
class GroupedWeights {
 public:
  static constexpr std::size_t kLargestGroup = PackedWeights::kQuad;

  struct Group {
    std::size_t members;
    std::size_t first_member;
    const GroupLayer* layers;
    float* weights;
  };

  GroupedWeights(const Network& network, std::size_t lanes, std::size_t most_members);
  static double Bytes(const Network& network, std::size_t lanes, std::size_t most_members);
  static std::size_t MostGroups(std::size_t members) {
    return std::min(members, members / kLargestGroup + 2);
  }

  // Divides the members into groups, as large as can be. Their weights are then to be packed.
  std::span<const Group> Arrange(std::size_t members);
  // From a row in the network's layout for each of the group's members.
  void Pack(const Group& group, const float* rows, std::size_t stride) const;

  std::span<const Group> groups() const { return groups_; }
  std::size_t members() const { return groups_.back().first_member + groups_.back().members; }
  std::size_t most_members() const { return most_members_; }

 private:
  const Network& network_;
  std::size_t lanes_;
  std::size_t most_members_;
  std::vector<GroupLayer> layers_[3];  // For groups of 1, 2 and 4.
  std::vector<Group> groups_;
  AlignedArray<float> values_;
};

// Room for a group's values of any layer, and for a vector that begins at the last of them.
inline std::size_t GroupBufferSize(const Network& network) {
  const std::size_t widest = std::max(network.widest_layer(), network.observations());
  return RoundUp(widest * GroupedWeights::kLargestGroup, kMaxLanes) + kMaxLanes;
}

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_WEIGHTS_H_
