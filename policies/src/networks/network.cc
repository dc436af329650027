#include "policies/src/networks/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "core/src/noise/stream.h"
#include "policies/src/networks/spaces.h"

namespace saltus::internal {
namespace {

using Layer = Network::Layer;

std::vector<Image> ImagesThatMatter(const pb::NetworkConfig& config, std::vector<Image> images) {
  if (config.convolution().empty()) {
    std::erase_if(images, [](const Image& image) { return !image.bytes; });
  } else if (images.size() != 1) {
    Refuse(
        "network.convolution: needs an observation with exactly one image, which is an array of "
        "two to four dimensions, but this one has {}{}",
        images.size(), images.empty() ? "" : "; stack them as the channels of one");
  }
  return images;
}

Normalizer OfBytes(std::size_t observations, const std::vector<Image>& images) {
  if (std::ranges::none_of(images, &Image::bytes)) return {};
  std::vector<double> scale(observations, 1);
  for (const Image& image : images)
    std::fill_n(scale.begin() + image.first, image.size(), kLargestByte);
  return {1, std::vector<double>(observations), std::move(scale)};
}

// Also turns `image` into the one that comes out.
Window Slide(const pb::ConvolutionConfig& config, std::size_t index, Image& image) {
  const std::int64_t kernel = config.kernel();
  if (kernel > std::min(image.height, image.width)) {
    Refuse(
        "network.convolution[{}].kernel = {}: is larger than the image that it gets, of {} by {}",
        index, kernel, image.height, image.width);
  }
  const Image next{config.channels(), (image.height - kernel) / config.stride() + 1,
                   (image.width - kernel) / config.stride() + 1};
  if (next.size() > kWidestSpace) {
    Refuse(
        "network.convolution[{}]: would give {} values, and may give at most {}; raise its stride",
        index, next.size(), kWidestSpace);
  }
  const auto at = [&](std::int64_t channel, std::int64_t row, std::int64_t column) {
    const std::int64_t pixel = row * image.width + column;
    return image.channels_last ? pixel * image.channels + channel
                               : channel * image.height * image.width + pixel;
  };
  Window window{image, static_cast<std::size_t>(kernel), static_cast<std::size_t>(config.stride())};
  for (std::int64_t i = 0; i < image.channels * kernel * kernel; ++i)
    window.taps.push_back(at(i / kernel / kernel, i / kernel % kernel, i % kernel));
  for (std::int64_t i = 0; i < next.height * next.width; ++i) {
    window.places.push_back(
        image.first + at(0, i / next.width * config.stride(), i % next.width * config.stride()));
  }
  image = next;
  return window;
}

std::vector<Layer> MakeLayers(std::size_t observations, const pb::NetworkConfig& config,
                              const ActionSpace& actions, const std::vector<Image>& images) {
  const Activation activation =
      config.activation() == pb::NetworkConfig::TANH ? Activation::kTanh : Activation::kRelu;
  std::vector<Layer> layers;
  std::size_t offset = 0;
  const auto add = [&](std::size_t inputs, std::size_t outputs, Activation after,
                       Layer::Kind kind = Layer::Kind::kDense, Window window = {}) {
    layers.push_back({inputs, outputs, offset, after, kind, std::move(window)});
    offset += (inputs + 1) * outputs;
    return outputs;
  };
  std::size_t width = observations;
  if (!config.convolution().empty()) {
    Image image = images.front();
    for (const pb::ConvolutionConfig& layer : config.convolution()) {
      Window window = Slide(layer, layers.size(), image);
      const std::size_t taps = window.taps.size();
      add(taps, layer.channels(), activation, Layer::Kind::kConvolution, std::move(window));
    }
    width = observations - images.front().size() + image.size();
  }
  for (const std::size_t outputs : config.hidden()) width = add(width, outputs, activation);
  if (config.has_recurrent()) {
    const std::size_t size = config.recurrent().size();
    const std::size_t gates =
        (config.recurrent().cell() == pb::RecurrentConfig::GRU ? 3 : 4) * size;
    add(width, gates, Activation::kNone, Layer::Kind::kGatesOfInput);
    add(width = size, gates, Activation::kNone, Layer::Kind::kGatesOfState);
  }
  add(width, OutputsFor(actions), Activation::kNone);
  return layers;
}

Layout MakeLayout(const std::vector<Layer>& layers) {
  std::vector<TensorShape> tensors;
  std::size_t dense = 0;
  for (const Layer& layer : layers) {
    const auto outputs = static_cast<std::int64_t>(layer.outputs);
    std::vector<std::int64_t> shape = {outputs, static_cast<std::int64_t>(layer.inputs)};
    std::string prefix = "recurrent";
    std::string_view suffix;
    switch (layer.kind) {
      case Layer::Kind::kDense:
        prefix = fmt::format("layers.{}", dense++);
        break;
      case Layer::Kind::kConvolution:
        prefix = fmt::format("convolutions.{}", tensors.size() / 2);
        shape = {outputs, layer.window.image.channels};
        shape.resize(4, static_cast<std::int64_t>(layer.window.kernel));
        break;
      case Layer::Kind::kGatesOfInput:
        suffix = "_ih";
        break;
      case Layer::Kind::kGatesOfState:
        suffix = "_hh";
    }
    tensors.push_back({fmt::format("{}.weight{}", prefix, suffix), shape});
    tensors.push_back({fmt::format("{}.bias{}", prefix, suffix), {outputs}});
  }
  return Layout(tensors);
}

}  // namespace

Network::Network(std::int64_t observations, const pb::NetworkConfig& config, ActionSpace actions,
                 bool scales_actions, std::vector<Image> images)
    : config_(config),
      actions_(std::move(actions)),
      action_scale_(scales_actions ? ActionScale::Onto(actions_) : ActionScale()),
      observations_(observations),
      images_(ImagesThatMatter(config, std::move(images))),
      of_bytes_(OfBytes(observations_, images_)),
      layers_(MakeLayers(observations_, config, actions_, images_)),
      layout_(MakeLayout(layers_)) {
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    widest_ = std::max(widest_, JoinsAfter(i) ? layers_[i + 1].inputs : layer.values());
    if (layer.kind == Layer::Kind::kConvolution)
      extra_ = std::max(extra_, layer.inputs + layer.outputs);
    if (layer.kind != Layer::Kind::kGatesOfState) continue;
    extra_ = std::max(extra_, layer.outputs);
    state_size_ = (config.recurrent().cell() == pb::RecurrentConfig::GRU ? 1 : 2) * layer.inputs;
  }
}

std::vector<float> Network::InitialWeights(std::uint64_t seed) const {
  std::vector<float> weights(layout_.size());
  for (const Layer& layer : layers_) {
    if (config_.zero_output() && &layer == &layers_.back()) break;
    const std::size_t fan =
        layer.kind == Layer::Kind::kGatesOfInput ? config_.recurrent().size() : layer.inputs;
    const double limit = 1 / std::sqrt(static_cast<double>(fan));
    for (std::size_t i = layer.offset; i < layer.offset + (layer.inputs + 1) * layer.outputs; ++i) {
      const Stream stream{seed, Purpose::kInitialWeights, 0, High(i)};
      weights[i] = static_cast<float>(limit * (2 * stream.Uniform(Low(i)) - 1));
    }
  }
  return weights;
}

void Network::AdoptWeights(const ActionScale& made_for, std::span<float> weights) const {
  const auto line = [](const ActionScale& scale, std::size_t i) {
    return i >= scale.origin.size() ? std::pair(0.0, 1.0)
                                    : std::pair<double, double>(scale.origin[i], scale.factor[i]);
  };
  const Layer& last = layers_.back();
  for (std::size_t value = 0, i = 0; value < actions_.size(); i += OutputsFor(actions_, value++)) {
    const auto [old_origin, old_factor] = line(made_for, value);
    const auto [origin, factor] = line(action_scale_, value);
    if (old_origin == origin && old_factor == factor) continue;
    for (float& weight : weights.subspan(last.offset + i * last.inputs, last.inputs))
      weight = Narrowed(weight * old_factor / factor);
    float& bias = weights[last.offset + last.outputs * last.inputs + i];
    bias = Narrowed((old_origin + bias * old_factor - origin) / factor);
  }
}

void Network::AdoptRawBytes(std::span<float> weights) const {
  const Layer& first = layers_.front();
  for (std::size_t i = 0; !of_bytes_.empty() && i < first.outputs * first.inputs; ++i)
    weights[i] = Narrowed(weights[i] * of_bytes_.scale()[i % first.inputs]);
}

}  // namespace saltus::internal
