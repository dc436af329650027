#include "policies/src/rollouts/grouped_weights.h"

#include <algorithm>
#include <array>
#include <bit>

#include "policies/src/rollouts/interleave.h"

namespace saltus::internal {
namespace {

std::vector<GroupLayer> GroupLayersOf(const Network& network, std::size_t members,
                                      std::size_t lanes) {
  std::vector<GroupLayer> layers;
  for (const Network::Layer& layer : network.layers())
    layers.emplace_back(layer, members, lanes, layers.empty() ? 0 : layers.back().end);
  return layers;
}

// A group never takes more room than its members would alone.
std::size_t RoomFor(const Network& network, std::size_t members, std::size_t lanes) {
  return members * GroupLayersOf(network, 1, lanes).back().end;
}

template <std::size_t kMembers>
void PackLayer(const Network::Layer& layer, const GroupLayer& places, std::size_t panel_width,
               const float* rows, std::size_t stride, float* packed) {
  const auto move = [=](std::size_t from, float* to, std::size_t step, std::size_t count) {
    Interleave<kMembers>(rows + from, stride, to, step, count);
  };
  const std::size_t biases = layer.offset + layer.inputs * layer.outputs;
  for (std::size_t column = 0; column < places.width; column += panel_width) {
    const std::size_t width = std::min(panel_width, places.width - column);
    const std::size_t first = column / kMembers;
    const std::size_t count = std::min(width / kMembers, places.tiled - first);
    float* const panel = packed + places.panels + column * (1 + layer.inputs);
    move(biases + first, panel, kMembers, count);
    for (std::size_t i = 0; i < count; ++i)
      move(layer.offset + (first + i) * layer.inputs, panel + width + i * kMembers, width,
           layer.inputs);
  }
  for (std::size_t output = places.tiled; output < layer.outputs; ++output) {
    float* const row = packed + places.rows + (output - places.tiled) * places.row_size;
    move(biases + output, row, 0, 1);
    std::fill(row + kMembers, row + GroupLayer::kRowStart * kMembers, 0.0F);
    move(layer.offset + output * layer.inputs, row + GroupLayer::kRowStart * kMembers, kMembers,
         layer.inputs);
  }
}

}  // namespace

GroupedWeights::GroupedWeights(const Network& network, std::size_t lanes, std::size_t most_members)
    : network_(network),
      lanes_(lanes),
      most_members_(most_members),
      layers_{GroupLayersOf(network, 1, lanes), GroupLayersOf(network, 2, lanes),
              GroupLayersOf(network, 4, lanes)},
      values_(RoomFor(network, most_members, lanes)) {}

double GroupedWeights::Bytes(const Network& network, std::size_t lanes, std::size_t most_members) {
  return static_cast<double>(sizeof(float) * RoomFor(network, most_members, lanes));
}

std::span<const GroupedWeights::Group> GroupedWeights::Arrange(std::size_t members) {
  groups_.clear();
  float* weights = values_.data();
  for (std::size_t first = 0; first < members; first += groups_.back().members) {
    const std::size_t size = std::bit_floor(std::min(kLargestGroup, members - first));
    const std::vector<GroupLayer>& layers = layers_[size / 2];
    groups_.push_back({size, first, layers.data(), weights});
    weights += layers.back().end;
  }
  return groups_;
}

void GroupedWeights::Pack(const Group& group, const float* rows, std::size_t stride) const {
  const auto pack = std::array{PackLayer<1>, PackLayer<2>, PackLayer<4>}[group.members / 2];
  for (std::size_t i = 0; i < network_.layers().size(); ++i) {
    pack(network_.layers()[i], group.layers[i], GroupLayer::kPanelVectors * lanes_, rows, stride,
         group.weights);
  }
}

}  // namespace saltus::internal
