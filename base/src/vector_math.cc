#include "base/src/vector_math.h"

#include <bit>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/src/vector_math.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// Without its sign a float orders like its bits, and NaN comes last.
bool AllWithinKernel(std::span<const float> values, float limit) {
  constexpr hn::RebindToSigned<FloatTag> kInts;
  auto largest = hn::Zero(kInts);
  const auto take = [&](std::size_t i, std::size_t count) HWY_ATTR {
    largest = hn::Max(largest, hn::BitCast(kInts, hn::Abs(LoadFirst(kFloats, &values[i], count))));
  };
  // One stream of reads leaves most of the memory's bandwidth unused.
  constexpr std::size_t kStreams = 4;
  const std::size_t part = values.size() / (kStreams * kLanes) * kLanes;
  for (std::size_t i = 0; i < part; i += kLanes) {
    for (std::size_t stream = 0; stream < kStreams; ++stream) take(stream * part + i, kLanes);
  }
  ForEachVector(kStreams * part, values.size(), take);
  return hn::AllFalse(kInts, hn::Gt(largest, hn::Set(kInts, std::bit_cast<std::int32_t>(limit))));
}

double SumOfSquaresKernel(std::span<const float> values) {
  return OrderedSum(values.size(), [=](std::size_t i, std::size_t count, Doubles sum) HWY_ATTR {
    const Doubles x = LoadWidened(&values[i], count);
    return hn::MulAdd(x, x, sum);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AllWithinKernel);
HWY_EXPORT(SumOfSquaresKernel);

bool AllWithin(std::span<const float> values, float limit) {
  return HWY_DYNAMIC_DISPATCH(AllWithinKernel)(values, limit);
}

double SumOfSquares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquaresKernel)(values);
}

}  // namespace saltus::internal
#endif
