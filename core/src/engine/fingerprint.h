#ifndef SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_
#define SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cstdint>
#include <span>
#include <string>

#include "base/src/records.h"
#include "base/src/values.h"
#include "core/src/ranks/team.h"
#include "core/src/space/ranges.h"
#include "proto/src/strategy_rules.h"
#include "saltus/layout.h"
#include "saltus_private/config.pb.h"

// These catch mix-ups, not forgery.
namespace saltus::internal {

// What tells a search from others for all its life: how it samples, its layout, bounds and start.
inline std::uint32_t Identity(const pb::Config& config, const Layout& layout, ConstValues start,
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

inline void RequireSameStart(Team& team, std::uint32_t identity) {
  team.RequireSame(identity, "their start: its shapes, values or bounds");
}

// The identity, and a checksum of one generation's mean. The second half tells apart two searches
// that went on from one checkpoint with different results.
inline std::uint64_t Fingerprint(std::uint32_t identity, ConstValues mean) {
  return std::uint64_t{identity} << 32 | Crc32(0, BytesOf(mean));
}

constexpr std::uint32_t IdentityIn(std::uint64_t fingerprint) { return fingerprint >> 32; }

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_
