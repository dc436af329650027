#include "policies/src/networks/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/narrow.h"
#include "core/src/noise/stream.h"

namespace saltus::internal {
namespace {

std::vector<Network::Layer> MakeLayers(std::int64_t observations, const pb::NetworkConfig& config,
                                       const ActionSpace& actions) {
  std::vector<std::size_t> widths(config.hidden().begin(), config.hidden().end());
  widths.push_back(actions.discrete() ? actions.choices : actions.size());
  std::vector<Network::Layer> layers;
  std::size_t inputs = observations;
  std::size_t offset = 0;
  for (const std::size_t outputs : widths) {
    layers.push_back(
        {inputs, outputs, offset,
         config.activation() == pb::NetworkConfig::TANH ? Activation::kTanh : Activation::kRelu});
    offset += (inputs + 1) * outputs;
    inputs = outputs;
  }
  layers.back().activation = Activation::kNone;
  return layers;
}

Layout MakeLayout(const std::vector<Network::Layer>& layers) {
  std::vector<TensorShape> tensors;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const auto outputs = static_cast<std::int64_t>(layers[i].outputs);
    tensors.push_back({fmt::format("layers.{}.weight", i),
                       {outputs, static_cast<std::int64_t>(layers[i].inputs)}});
    tensors.push_back({fmt::format("layers.{}.bias", i), {outputs}});
  }
  return Layout(tensors);
}

}  // namespace

Network::Network(std::int64_t observations, const pb::NetworkConfig& config, ActionSpace actions,
                 bool scales_actions)
    : config_(config),
      actions_(std::move(actions)),
      action_scale_(scales_actions ? ActionScale::Onto(actions_) : ActionScale()),
      layers_(MakeLayers(observations, config, actions_)),
      layout_(MakeLayout(layers_)) {}

std::vector<float> Network::InitialWeights(std::uint64_t seed) const {
  std::vector<float> weights(layout_.size());
  for (const Layer& layer : layers_) {
    if (config_.zero_output() && &layer == &layers_.back()) break;
    const double limit = 1 / std::sqrt(static_cast<double>(layer.inputs));
    for (std::size_t i = layer.offset; i < layer.offset + (layer.inputs + 1) * layer.outputs; ++i) {
      const Stream stream{seed, Purpose::kInitialWeights, 0, High(i)};
      weights[i] = static_cast<float>(limit * (2 * stream.Uniform(Low(i)) - 1));
    }
  }
  return weights;
}

void Network::AdoptWeights(const ActionScale& made_for, std::span<float> weights) const {
  const auto line = [](const ActionScale& scale, std::size_t i) {
    return scale.empty() ? std::pair(0.0, 1.0)
                         : std::pair<double, double>(scale.origin[i], scale.factor[i]);
  };
  const Layer& last = layers_.back();
  for (std::size_t i = 0; i < last.outputs; ++i) {
    const auto [old_origin, old_factor] = line(made_for, i);
    const auto [origin, factor] = line(action_scale_, i);
    if (old_origin == origin && old_factor == factor) continue;
    for (float& weight : weights.subspan(last.offset + i * last.inputs, last.inputs))
      weight = Narrowed(weight * old_factor / factor);
    float& bias = weights[last.offset + last.outputs * last.inputs + i];
    bias = Narrowed((old_origin + bias * old_factor - origin) / factor);
  }
}

std::size_t Network::widest_layer() const {
  std::size_t widest = 0;
  for (const Layer& layer : layers_) widest = std::max(widest, layer.outputs);
  return widest;
}

}  // namespace saltus::internal
