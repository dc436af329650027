#ifndef SALTUS_BASE_SRC_SIMD_H_
#define SALTUS_BASE_SRC_SIMD_H_

#include <cstddef>
#include <string>

namespace saltus::internal {

// No target that Saltus is built for has more floats in a vector.
inline constexpr std::size_t kMaxLanes = 16;

// Applies the cap in SALTUS_SIMD, once, or refuses a name that is no target's.
// Whatever runs kernels calls this when it is made.
void ApplySimdCap();

// The floats in a vector of the SIMD target in use.
std::size_t SimdLanes();

// The same, or AVX2's in place of AVX-512's. After a burst of 512-bit arithmetic, a Xeon runs all
// code a fifth slower for a while. So short kernels that take turns with long scalar work use
// these.
std::size_t NarrowLanes();

// The target that kernels run on, such as "AVX2".
std::string SimdTargetName();

// Whether it has fused multiply-add. All targets that do give the same bits.
bool SimdHasFma();

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_SIMD_H_
