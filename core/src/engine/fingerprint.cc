#include "core/src/engine/fingerprint.h"

#include <fmt/format.h>

#include <string>

#include "base/src/records.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {

std::uint32_t Identity(const pb::Config& config, const Layout& layout, ConstValues start,
                       const Bounds& bounds) {
  std::string description = fmt::format("{} {} {} {}", config.seed(), config.population(),
                                        pb::Config::Goal_Name(config.goal()), StrategyText(config));
  for (const Layout::Tensor& tensor : layout.tensors()) {
    description += fmt::format(" {} {}", tensor.name, fmt::join(tensor.shape, "x"));
  }
  for (const pb::VariableConfig& variable : config.variable())
    description += variable.SerializeAsString();
  std::uint32_t identity = Crc32(0, std::as_bytes(std::span(description)));
  for (const ConstValues values : {start, ConstValues(bounds.lower), ConstValues(bounds.upper)})
    identity = Crc32(identity, BytesOf(values));
  return identity;
}

void RequireSameStart(Team& team, std::uint32_t identity) {
  team.RequireSame(identity, "their start: its shapes, values or bounds");
}

std::uint64_t Fingerprint(std::uint32_t identity, ConstValues mean) {
  return std::uint64_t{identity} << 32 | Crc32(0, BytesOf(mean));
}

}  // namespace saltus::internal
