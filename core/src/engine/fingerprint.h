#ifndef SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_
#define SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_

#include <cstdint>
#include <span>

#include "base/src/values.h"
#include "core/src/ranks/team.h"
#include "core/src/space/ranges.h"
#include "saltus/layout.h"
#include "saltus_private/config.pb.h"

// These catch mix-ups, not forgery.
namespace saltus::internal {

// What tells a search from others for all its life: how it samples, its layout, bounds and start.
std::uint32_t Identity(const pb::Config& config, const Layout& layout, ConstValues start,
                       const Bounds& bounds);

void RequireSameStart(Team& team, std::uint32_t identity);

// The identity, and a checksum of one generation's mean. The second half tells apart two searches
// that went on from one checkpoint with different results.
std::uint64_t Fingerprint(std::uint32_t identity, ConstValues mean);

constexpr std::uint32_t IdentityIn(std::uint64_t fingerprint) { return fingerprint >> 32; }

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_FINGERPRINT_H_
