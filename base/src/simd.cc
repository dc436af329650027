#include "base/src/simd.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/src/errors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/src/simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
std::int64_t Target() { return HWY_TARGET; }
std::size_t VectorLanes() {
  return hwy::HWY_NAMESPACE::MaxLanes(hwy::HWY_NAMESPACE::ScalableTag<float>());
}
}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(Target);
HWY_EXPORT(VectorLanes);

std::int64_t TargetNamed(const char* name) {
  const std::vector<std::pair<const char*, std::int64_t>> targets = {
#if HWY_ARCH_X86
    {"avx512", HWY_AVX3},
    {"avx3", HWY_AVX3},
    {"avx2", HWY_AVX2},
    {"sse4", HWY_SSE4},
    {"ssse3", HWY_SSSE3},
#elif HWY_ARCH_ARM
    {"neon", HWY_NEON},
#endif
    {"emu128", HWY_EMU128},
    {"scalar", HWY_EMU128}
  };
  std::vector<const char*> names;
  for (const auto& [known, target] : targets) {
    if (strcasecmp(name, known) == 0) return target;
    names.push_back(known);
  }
  Refuse("SALTUS_SIMD = {}: must be one of {}", Quoted(name), fmt::join(names, ", "));
}

}  // namespace

void ApplySimdCap() {
  [[maybe_unused]] static const bool kApplied = [] {
    const char* name = std::getenv("SALTUS_SIMD");
    // Better targets have lower bits.
    if (name != nullptr && *name != '\0') hwy::DisableTargets(TargetNamed(name) - 1);
    return true;
  }();
}

std::size_t SimdLanes() { return HWY_DYNAMIC_DISPATCH(VectorLanes)(); }

std::size_t NarrowLanes() {
  return (HWY_TARGETS & HWY_AVX2) != 0 ? std::min<std::size_t>(SimdLanes(), 8) : SimdLanes();
}

bool SimdHasFma() {
  ApplySimdCap();
  return (HWY_DYNAMIC_DISPATCH(Target)() & (HWY_AVX3 | HWY_AVX2 | HWY_NEON)) != 0;
}

std::string SimdTargetName() {
  ApplySimdCap();
  const std::int64_t target = HWY_DYNAMIC_DISPATCH(Target)();
  return target == HWY_AVX3 ? "AVX512 (AVX3)" : hwy::TargetName(target);
}

}  // namespace saltus::internal
#endif
