#include "policies/src/rollouts/packed_weights.h"

#include "policies/src/rollouts/interleave.h"

namespace saltus::internal {
namespace {

// Calls move(from, to, step, count): `count` weights from position `from` of the layout go to the
// packed positions to, to + step, to + 2 step and so on.
template <class Move>
void ForEachRun(const Network& network, Move move) {
  for (const Network::Layer& layer : network.layers()) {
    const std::size_t biases = layer.offset + layer.inputs * layer.outputs;
    for (std::size_t first = 0, tile = 0; first < layer.outputs; first += tile) {
      tile = layer.outputs - first >= PackedWeights::kTileOutputs ? PackedWeights::kTileOutputs : 1;
      const std::size_t start = layer.offset + first * (layer.inputs + 1);
      move(biases + first, start, 1, tile);
      for (std::size_t i = 0; i < tile; ++i) {
        move(layer.offset + (first + i) * layer.inputs, start + tile + i, tile, layer.inputs);
      }
    }
  }
}

}  // namespace

PackedWeights::PackedWeights(const Network& network, std::size_t lanes)
    : lanes_(lanes), values_(network.layout().size() * lanes) {}

PackedWeights::PackedWeights(const Network& network, std::span<const float> weights)
    : PackedWeights(network, 1) {
  ForEachRun(network, [&](std::size_t from, std::size_t to, std::size_t step, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) values_[to + i * step] = weights[from + i];
  });
}

void PackedWeights::PackQuad(const Network& network, const float* rows, std::size_t stride,
                             std::size_t first_lane) {
  float* const packed = values_.data() + first_lane;
  const std::size_t lanes = lanes_;
  ForEachRun(network, [=](std::size_t from, std::size_t to, std::size_t step, std::size_t count) {
    Interleave<kQuad>(rows + from, stride, packed + to * lanes, step * lanes, count);
  });
}

}  // namespace saltus::internal
