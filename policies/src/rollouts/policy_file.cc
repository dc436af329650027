// A policy as a safetensors file. docs/files.md describes the metadata.

#include "policies/src/networks/network_file.h"
#include "policies/src/rollouts/policy_state.h"
#include "proto/src/paths.h"

namespace saltus {
namespace {

constexpr const char* kFormatKey = "saltus_policy";
constexpr const char* kFormat = "1";
constexpr const char* kSpacesKey = "spaces";

}  // namespace

void Policy::Save(const std::filesystem::path& path) const {
  internal::Metadata metadata = DescribeNetwork(state_->network);
  metadata.emplace(kFormatKey, kFormat);
  if (!state_->spaces.empty()) metadata[kSpacesKey] = state_->spaces;
  internal::ExactTensors exact;
  state_->normalizer.Describe(metadata, exact);
  internal::WriteSafetensors(path, layout(), weights(), metadata, exact);
}

Policy Policy::Load(const std::filesystem::path& path) {
  internal::SafetensorsReader file(internal::WeightsPath(path));
  if (!file.metadata().contains(kFormatKey))
    file.Reject("it holds no Saltus policy; for a model of a table, use saltus predict");
  file.RequireFormat(kFormatKey, kFormat);
  const internal::Network network = ReadNetwork(file);
  return internal::PolicyState::MakePolicy(
      network, ReadFiniteWeights(file, network),
      internal::Normalizer::Read(file, network.observations()),
      file.metadata().contains(kSpacesKey) ? file.Text(kSpacesKey) : "");
}

}  // namespace saltus
