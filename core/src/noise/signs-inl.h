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

// -1 in the lanes whose bits are set, from the lowest on, and 1 in the others.
HWY_INLINE Floats SignsOf(std::uint32_t bits) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, 8>>(std::uint64_t{bits});
  return hn::IfThenElse(hn::LoadMaskBits(kFloats, bytes.data()), Splat(-1), Splat(1));
}

// As ForEachNormal, with a sign for each bit of the stream. Memory limits it, so it takes the tiles
// from the last: a reader of what it wrote then finds the first ones still in the cache.
template <class Consume>
HWY_INLINE HWY_FLATTEN void ForEachSign(const PhiloxLanes& philox, const Stream& stream,
                                        std::size_t begin, std::size_t size, Consume consume,
                                        const std::array<const float*, 3> touched) {
  static_assert(kNoiseBlock == 32, "a block of signs is one word");
  constexpr std::size_t kSignsOfCounter = 128;
  constexpr std::size_t kCounters = 16;
  constexpr std::size_t kTile = kCounters * kSignsOfCounter;
  HWY_ALIGN std::uint32_t low[2 * kCounters];
  HWY_ALIGN std::uint32_t high[2 * kCounters];
  const std::size_t origin = begin / kSignsOfCounter * kSignsOfCounter;

  for (std::size_t end = begin + size; end > begin;) {
    const std::size_t tile = origin + (end - 1 - origin) / kTile * kTile;
    philox.Generate(stream.Counter(Low(tile / kSignsOfCounter)),
                    2 * DivideUp(end - tile, kSignsOfCounter), low, high, {});
    for (std::size_t at = tile, pair = 0; at < end; at += kSignsOfCounter, pair += 2) {
      const std::uint32_t words[] = {low[pair + 1], low[pair], high[pair + 1], high[pair]};
      const auto give = [&](std::size_t i, std::size_t count) HWY_ATTR {
        consume(at + i - begin, SignsOf(words[i / kNoiseBlock] >> i % kNoiseBlock), count);
      };
      if (HWY_UNLIKELY(at < begin || at + kSignsOfCounter > end)) {
        ForEachVector(std::max(at, begin) - at, std::min(kSignsOfCounter, end - at), give);
        continue;
      }
      for (std::size_t i = 0; i < touched.size() && at >= begin + kTile; ++i)
        Lookahead{touched[i]}.Fetch(at - begin - kTile, kSignsOfCounter);
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < kSignsOfCounter; i += kLanes) give(i, kLanes);
    }
    end = tile;
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
