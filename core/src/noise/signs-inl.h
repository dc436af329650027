// Random signs from a Stream, straight into a consumer. Included once for each target.
#if defined(SALTUS_CORE_SRC_NOISE_SIGNS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_CORE_SRC_NOISE_SIGNS_INL_H_
#undef SALTUS_CORE_SRC_NOISE_SIGNS_INL_H_
#else
#define SALTUS_CORE_SRC_NOISE_SIGNS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/src/arithmetic.h"
#include "core/src/noise/philox-inl.h"
#include "core/src/noise/stream.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// As ForEachNormal, with -1 for each set bit of the stream and 1 for each other.
template <class Consume>
HWY_INLINE HWY_FLATTEN void ForEachSign(const PhiloxLanes& philox, const Stream& stream,
                                        std::size_t begin, std::size_t size, Consume consume) {
  static_assert(kNoiseBlock == 32, "a block of signs is one word");
  constexpr std::size_t kCounters = 32;
  constexpr std::size_t kSignsOfCounter = 128;
  HWY_ALIGN std::uint32_t words[2][2 * kCounters];
  const auto signs = [](std::uint32_t bits) HWY_ATTR {
    const auto negative = hn::LoadMaskBits(kFloats, std::bit_cast<std::array<std::uint8_t, 8>>(std::uint64_t{bits}).data());
    return hn::IfThenElse(negative, Splat(-1), Splat(1));
  };

  for (std::size_t at = 0; at < size;) {
    const std::size_t counter = (begin + at) / kSignsOfCounter;
    const std::size_t end = std::min(size, (counter + kCounters) * kSignsOfCounter - begin);
    philox.Generate(stream.Counter(Low(counter)),
                    2 * (DivideUp(begin + end, kSignsOfCounter) - counter), words[0], words[1], {});
    for (std::size_t word = (begin + at) / kNoiseBlock % 4; at < end; at += kNoiseBlock, ++word) {
      const std::uint32_t bits = words[word / 2 % 2][word / 4 * 2 + 1 - word % 2];
      if (HWY_LIKELY(at + kNoiseBlock <= end)) {
        HWY_UNROLL(8)
        for (std::size_t i = 0; i < kNoiseBlock; i += kLanes)
          consume(at + i, signs(bits >> i), kLanes);
        continue;
      }
      ForEachVector(0, (end - at) % kNoiseBlock, [&](std::size_t i, std::size_t count) HWY_ATTR {
        consume(at + i, signs(bits >> i), count);
      });
    }
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
