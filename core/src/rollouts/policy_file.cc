// A policy as a safetensors file. docs/files.md describes the metadata.

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <sstream>

#include "base/src/errors.h"
#include "base/src/vector_math.h"
#include "core/src/rollouts/policy_state.h"
#include "core/src/rollouts/spaces.h"
#include "core/src/weights/safetensors.h"

namespace saltus {
namespace internal {
namespace {

constexpr std::string_view kPolicyVersion = "1";

const std::string& Text(const SafetensorsReader& file, const std::string& key) {
  const auto found = file.metadata().find(key);
  if (found == file.metadata().end())
    file.Reject(fmt::format("it holds no Saltus policy: its metadata has no \"{}\"", key));
  return found->second;
}

std::vector<float> Bounds(const SafetensorsReader& file, const std::string& key) {
  std::vector<float> bounds;
  std::istringstream words(Text(file, key));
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

Network ReadNetwork(const SafetensorsReader& file) {
  if (const std::string& version = Text(file, "saltus_policy"); version != kPolicyVersion) {
    file.Reject(fmt::format("its policy format is {}, but this version of Saltus reads format {}",
                            Quoted(version), kPolicyVersion));
  }
  pb::NetworkConfig::Activation activation{};
  if (!pb::NetworkConfig::Activation_Parse(Text(file, "activation"), &activation)) {
    file.Reject("unknown activation " + Quoted(Text(file, "activation")));
  }
  const std::vector<std::int64_t> widths = Widths(file);
  pb::NetworkConfig config;
  config.set_activation(activation);
  config.mutable_hidden()->Add(widths.begin() + 1, widths.end() - 1);
  const std::string& actions = Text(file, "actions");
  if (actions == "discrete") return {widths.front(), config, Discrete(widths.back())};
  if (actions != "continuous") file.Reject("unknown kind of actions " + Quoted(actions));
  return {widths.front(), config,
          Continuous(Bounds(file, "action_low"), Bounds(file, "action_high"))};
}

}  // namespace
}  // namespace internal

void Policy::Save(const std::filesystem::path& path) const {
  internal::Metadata metadata = {
      {"saltus_policy", std::string(internal::kPolicyVersion)},
      {"activation", pb::NetworkConfig::Activation_Name(state_->network.config().activation())},
      {"actions", actions().discrete() ? "discrete" : "continuous"}};
  if (!actions().discrete()) {
    metadata["action_low"] = fmt::format("{}", fmt::join(actions().low, " "));
    metadata["action_high"] = fmt::format("{}", fmt::join(actions().high, " "));
  }
  internal::WriteSafetensors(path, layout(), weights(), metadata);
}

Policy Policy::Load(const std::filesystem::path& path) {
  internal::SafetensorsReader file(internal::WeightsPath(path));
  const internal::Network network = internal::ReadNetwork(file);
  const std::vector<float> weights = file.Read(network.layout());
  if (!internal::AllWithin(weights, std::numeric_limits<float>::max()))
    file.Reject("a weight is not finite");
  return internal::PolicyState::MakePolicy(network, weights);
}

}  // namespace saltus
