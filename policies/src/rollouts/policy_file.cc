// A policy as a safetensors file. docs/files.md describes the metadata.

#include "policies/src/networks/network_file.h"
#include "policies/src/rollouts/policy_state.h"
#include "proto/src/paths.h"
#include "run/src/history/members_files.h"

namespace saltus {
namespace {

constexpr const char* kFormatKey = "saltus_policy";
constexpr const char* kPlainFormat = "1";
constexpr const char* kFormat = "2";
constexpr const char* kSpacesKey = "spaces";

}  // namespace

namespace internal {

Metadata PolicyState::Describe(const Network& network, const std::string& spaces) {
  Metadata metadata = DescribeNetwork(network);
  metadata.emplace(kFormatKey, network.plain() ? kPlainFormat : kFormat);
  if (!spaces.empty()) metadata[kSpacesKey] = spaces;
  return metadata;
}

Policy PolicyState::Load(const WeightsSource& source) {
  SafetensorsReader file(source);
  if (!file.metadata().contains(kFormatKey))
    file.Reject("it holds no Saltus policy; for a model of a table, use saltus predict");
  if (file.Text(kFormatKey) != kPlainFormat) file.RequireFormat(kFormatKey, kFormat);
  const Network network = ReadNetwork(file);
  return MakePolicy(network, ReadFiniteWeights(file, network),
                    Normalizer::Read(file, network.observations()),
                    file.metadata().contains(kSpacesKey) ? file.Text(kSpacesKey) : "");
}

}  // namespace internal

void Policy::Save(const std::filesystem::path& path) const {
  internal::Metadata metadata = internal::PolicyState::Describe(state_->network, state_->spaces);
  internal::ExactTensors exact;
  state_->normalizer.Describe(metadata, exact);
  internal::WriteSafetensors(path, layout(), weights(), metadata, exact);
}

Policy Policy::Load(const std::filesystem::path& path) {
  return internal::PolicyState::Load({internal::WeightsPath(path)});
}

Policy Policy::LoadMember(const std::filesystem::path& folder, std::size_t member) {
  return internal::PolicyState::Load(internal::MemberIn(folder, member));
}

}  // namespace saltus
