#include "policies/src/networks/network_file.h"

#include <charconv>
#include <limits>
#include <sstream>

#include "base/src/errors.h"
#include "base/src/vector_math.h"
#include "policies/src/networks/spaces.h"

namespace saltus::internal {
namespace {

constexpr const char* kScaled = "scaled";

std::vector<float> ReadBounds(const SafetensorsReader& file, const std::string& key) {
  std::vector<float> bounds;
  std::istringstream words(file.Text(key));
  for (std::string word; words >> word;) {
    const char* end = word.data() + word.size();
    const auto [rest, error] = std::from_chars(word.data(), end, bounds.emplace_back());
    if (error != std::errc() || rest != end)
      file.Reject(fmt::format("its {} holds {}", key, Quoted(word)));
  }
  return bounds;
}

// The inputs of the first layer, then the outputs of each.
std::vector<std::int64_t> Widths(const SafetensorsReader& file) {
  std::vector<std::int64_t> widths;
  for (std::size_t layer = 0;; ++layer) {
    const std::string name = fmt::format("layers.{}.weight", layer);
    const auto found = file.entries().find(name);
    if (found == file.entries().end()) break;
    const std::vector<std::int64_t>& shape = found->second.shape;
    const auto possible = [](std::int64_t width) { return width >= 1 && width <= kWidestSpace; };
    if (shape.size() != 2 || !possible(shape[0]) || !possible(shape[1])) {
      file.Reject(fmt::format("{} has the shape [{}]", name, fmt::join(shape, ", ")));
    }
    if (layer == 0) widths.push_back(shape[1]);
    widths.push_back(shape[0]);
  }
  if (widths.empty()) file.Reject("it has no tensor named \"layers.0.weight\"");
  return widths;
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
  const std::string& actions = file.Text("actions");
  if (actions == "discrete") return {widths.front(), config, Discrete(widths.back())};
  if (actions != "continuous" && actions != kScaled)
    file.Reject("unknown kind of actions " + Quoted(actions));
  return {widths.front(), config,
          Continuous(ReadBounds(file, "action_low"), ReadBounds(file, "action_high")),
          actions == kScaled};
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
  return metadata;
}

std::vector<float> ReadFiniteWeights(SafetensorsReader& file, const Network& network) {
  std::vector<float> weights = file.Read(network.layout());
  if (!AllWithin(weights, std::numeric_limits<float>::max())) file.Reject("a weight is not finite");
  return weights;
}

}  // namespace saltus::internal
