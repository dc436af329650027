#include "policies/src/networks/network_file.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <sstream>

#include "base/src/errors.h"
#include "base/src/vector_math.h"
#include "policies/src/networks/spaces.h"

namespace saltus::internal {
namespace {

constexpr const char* kScaled = "scaled";

// None, if the key is optional and missing.
template <class Number>
std::vector<Number> ReadNumbers(const SafetensorsReader& file, const std::string& key,
                                bool optional = false) {
  std::vector<Number> numbers;
  std::istringstream words(optional && !file.metadata().contains(key) ? "" : file.Text(key));
  for (std::string word; words >> word;) {
    const char* end = word.data() + word.size();
    const auto [rest, error] = std::from_chars(word.data(), end, numbers.emplace_back());
    if (error != std::errc() || rest != end)
      file.Reject(fmt::format("its {} holds {}", key, Quoted(word)));
  }
  return numbers;
}

bool IsPossibleWidth(std::int64_t width) { return width >= 1 && width <= kWidestSpace; }

// Empty if the file has no such tensor.
std::vector<std::int64_t> ShapeOf(const SafetensorsReader& file, const std::string& name,
                                  std::size_t rank) {
  const auto found = file.entries().find(name);
  if (found == file.entries().end()) return {};
  const std::vector<std::int64_t>& shape = found->second.shape;
  if (shape.size() != rank || !std::ranges::all_of(shape, IsPossibleWidth))
    file.Reject(fmt::format("{} has the shape [{}]", name, fmt::join(shape, ", ")));
  return shape;
}

// The inputs of the first fully connected layer, then the outputs of each.
std::vector<std::int64_t> Widths(const SafetensorsReader& file) {
  std::vector<std::int64_t> widths;
  for (std::size_t layer = 0;; ++layer) {
    const std::vector<std::int64_t> shape =
        ShapeOf(file, fmt::format("layers.{}.weight", layer), 2);
    if (shape.empty()) break;
    if (layer == 0) widths.push_back(shape[1]);
    widths.push_back(shape[0]);
  }
  if (widths.empty()) file.Reject("it has no tensor named \"layers.0.weight\"");
  return widths;
}

void ReadOtherLayers(const SafetensorsReader& file, pb::NetworkConfig& config) {
  for (const std::int64_t stride : ReadNumbers<std::int64_t>(file, "strides", true)) {
    const std::vector<std::int64_t> shape =
        ShapeOf(file, fmt::format("convolutions.{}.weight", config.convolution_size()), 4);
    if (shape.empty() || !IsPossibleWidth(stride) || shape[0] > 4096)
      file.Reject("its strides do not fit its tensors");
    pb::ConvolutionConfig& layer = *config.add_convolution();
    layer.set_channels(shape[0]);
    layer.set_kernel(shape[2]);
    layer.set_stride(stride);
  }
  const std::vector<std::int64_t> shape = ShapeOf(file, "recurrent.weight_hh", 2);
  if (shape.empty()) return;
  config.mutable_recurrent()->set_size(shape[1]);
  config.mutable_recurrent()->set_cell(shape[0] == 3 * shape[1] ? pb::RecurrentConfig::GRU
                                                                : pb::RecurrentConfig::LSTM);
}

std::vector<Image> ReadImages(const SafetensorsReader& file) {
  constexpr std::size_t kFields = 6;
  const auto numbers = ReadNumbers<std::int64_t>(file, "images", true);
  if (numbers.size() % kFields != 0) file.Reject("its images do not have six numbers each");
  std::vector<Image> images;
  for (std::size_t i = 0; i < numbers.size(); i += kFields) {
    const std::int64_t* const own = &numbers[i];
    images.push_back({own[0], own[1], own[2], own[3] != 0, own[4] != 0, own[5]});
  }
  return images;
}

ActionSpace ReadActions(const SafetensorsReader& file, std::int64_t outputs) {
  const std::string& kind = file.Text("actions");
  if (kind == "discrete") return Discrete(outputs);
  if (kind != "continuous" && kind != kScaled)
    file.Reject("unknown kind of actions " + Quoted(kind));
  ActionSpace actions{0, ReadNumbers<float>(file, "action_low"),
                      ReadNumbers<float>(file, "action_high"),
                      ReadNumbers<std::int64_t>(file, "action_choices", true)};
  RequireValid(actions);
  return actions;
}

}  // namespace

Network ReadNetwork(const SafetensorsReader& file) {
  pb::NetworkConfig::Activation activation{};
  if (!pb::NetworkConfig::Activation_Parse(file.Text("activation"), &activation)) {
    file.Reject("unknown activation " + Quoted(file.Text("activation")));
  }
  const std::vector<std::int64_t> widths = Widths(file);
  pb::NetworkConfig config;
  config.set_activation(activation);
  config.mutable_hidden()->Add(widths.begin() + 1, widths.end() - 1);
  ReadOtherLayers(file, config);
  const auto stated = ReadNumbers<std::int64_t>(file, "observations", true);
  const std::int64_t observations = stated.empty() ? widths.front() : stated[0];
  if (!IsPossibleWidth(observations)) file.Reject("its number of observations is impossible");
  std::vector<Image> images = ReadImages(file);
  RequireValid(images, observations);
  return {observations, config, ReadActions(file, widths.back()), file.Text("actions") == kScaled,
          std::move(images)};
}

ActionScale ReadActionScale(const SafetensorsReader& file) {
  const bool scaled = file.metadata().contains("actions") && file.Text("actions") == kScaled;
  return scaled ? ReadNetwork(file).action_scale() : ActionScale();
}

Metadata DescribeNetwork(const Network& network) {
  const ActionSpace& actions = network.actions();
  Metadata metadata = {
      {"activation", pb::NetworkConfig::Activation_Name(network.config().activation())},
      {"actions", actions.discrete()               ? "discrete"
                  : network.action_scale().empty() ? "continuous"
                                                   : kScaled}};
  if (!actions.discrete()) {
    metadata["action_low"] = fmt::format("{}", fmt::join(actions.low, " "));
    metadata["action_high"] = fmt::format("{}", fmt::join(actions.high, " "));
  }
  if (network.plain()) return metadata;
  std::vector<std::int64_t> strides;
  for (const pb::ConvolutionConfig& layer : network.config().convolution())
    strides.push_back(layer.stride());
  std::vector<std::int64_t> images;
  for (const Image& image : network.images()) {
    images.insert(images.end(), {image.channels, image.height, image.width,
                                 image.channels_last ? 1 : 0, image.bytes ? 1 : 0, image.first});
  }
  metadata["observations"] = std::to_string(network.observations());
  for (const auto& [key, numbers] : {std::pair("strides", strides),
                                     {"images", images},
                                     {"action_choices", actions.choices_of}}) {
    if (!numbers.empty()) metadata[key] = fmt::format("{}", fmt::join(numbers, " "));
  }
  return metadata;
}

std::vector<float> ReadFiniteWeights(SafetensorsReader& file, const Network& network) {
  std::vector<float> weights = file.Read(network.layout());
  if (!AllWithin(weights, std::numeric_limits<float>::max())) file.Reject("a weight is not finite");
  return weights;
}

}  // namespace saltus::internal
