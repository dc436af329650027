// Standard normals from a Stream, straight into a consumer. Included once for each target.
#if defined(SALTUS_CORE_SRC_NOISE_NORMALS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_CORE_SRC_NOISE_NORMALS_INL_H_
#undef SALTUS_CORE_SRC_NOISE_NORMALS_INL_H_
#else
#define SALTUS_CORE_SRC_NOISE_NORMALS_INL_H_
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

// Box-Muller's squared radius, -2 ln u, for kChains vectors.
// u is the word's upper 31 bits, made odd, over 2^31. The polynomial is a minimax fit of
// -2 ln(1 + t) / t, good to 2e-7.
HWY_INLINE void SquareRadii(const std::uint32_t* HWY_RESTRICT words, float* HWY_RESTRICT squares) {
  constexpr auto kRootHalf = std::bit_cast<std::int32_t>(0.70710678F);
  constexpr std::array kFit = {0.202137962F, -0.324451745F, 0.345016629F, -0.39800331F,
                               0.499398172F, -0.666701198F, 1.00000727F,  -1.99999988F};
  Floats t[kChains];
  Floats exponent[kChains];
  Floats ratio[kChains];
  for (std::size_t k = 0; k < kChains; ++k) {
    const Words odd =
        hn::Or(hn::ShiftRight<1>(hn::Load(kWords, words + k * kLanes)), hn::Set(kWords, 1));
    // u = (1 + t) * 2^exponent, with 1 + t between the roots of 1/2 and 2.
    const auto bits = hn::Sub(hn::BitCast(kInts, hn::ConvertTo(kFloats, hn::BitCast(kInts, odd))),
                              hn::Set(kInts, kRootHalf + (31 << 23)));
    exponent[k] = hn::ConvertTo(kFloats, hn::ShiftRight<23>(bits));
    const auto mantissa =
        hn::Add(hn::And(bits, hn::Set(kInts, 0x7FFFFF)), hn::Set(kInts, kRootHalf));
    t[k] = hn::Sub(hn::BitCast(kFloats, mantissa), Splat(1));
    ratio[k] = Splat(kFit[0]);
  }
  HWY_UNROLL(8)
  for (std::size_t i = 1; i < kFit.size(); ++i) {
    for (std::size_t k = 0; k < kChains; ++k) ratio[k] = hn::MulAdd(ratio[k], t[k], Splat(kFit[i]));
  }
  for (std::size_t k = 0; k < kChains; ++k) {
    hn::Store(hn::MulAdd(ratio[k], t[k], hn::Mul(exponent[k], Splat(-1.38629436F))), kFloats,
              squares + k * kLanes);
  }
}

// Calls consume(offset, normals, count) until the `size` normals from position `begin` are
// covered. Offsets are relative to `begin`, and come in no fixed order.
// `touched` are the arrays that the consumer goes through. Each of the three loops fetches one of
// them ahead, so that memory is busy during the arithmetic.
template <class Consume>
HWY_INLINE HWY_FLATTEN void ForEachNormal(const PhiloxLanes& philox, const Stream& stream,
                                          std::size_t begin, std::size_t size, Consume consume,
                                          const std::array<const float*, 3> touched = {}) {
  // Three short loops over a tile in L1 overlap their iterations better than one long loop.
  constexpr std::size_t kPairs = 512;
  constexpr std::size_t kTile = 2 * kPairs;
  constexpr std::size_t kHalf = kNoiseBlock / 2;
  HWY_ALIGN std::uint32_t radius_words[kPairs];
  HWY_ALIGN std::uint32_t angle_words[kPairs];
  HWY_ALIGN float squared_radii[kPairs];

  const auto rotate = [&](std::size_t pair, Floats& first, Floats& second) HWY_ATTR {
    // The angle is x * pi / 2, for x in [-1, 1]; a random sign gives the other half circle.
    // The polynomials are minimax fits of its cosine and sine, good to 6e-7.
    const Floats x =
        hn::Mul(hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::Load(kWords, angle_words + pair))),
                Splat(0x1p-31F));
    const Floats square = hn::Mul(x, x);
    const Words sign = hn::ShiftLeft<31>(hn::Load(kWords, radius_words + pair));
    const Floats radius =
        hn::Xor(hn::Sqrt(hn::Load(kFloats, squared_radii + pair)), hn::BitCast(kFloats, sign));
    first = hn::Mul(radius, Polynomial(square, 0.99999994F, -1.23369825F, 0.253650755F,
                                       -0.0208106283F, 0.000858191284F));
    second = hn::Mul(hn::Mul(radius, x), Polynomial(square, 1.57079101F, -0.645892859F,
                                                    0.0794343427F, -0.00433309469F));
  };

  for (std::size_t tile = 0; tile < size; tile += kTile) {
    const std::size_t values = std::min(size - tile, kTile);
    const std::size_t pairs = RoundUp(values, kNoiseBlock) / 2;
    const auto ahead = [&](const float* array) {
      const std::size_t later = tile + 2 * kTile;
      return Lookahead{array != nullptr && later + kTile <= size ? array + later : nullptr};
    };
    philox.Generate(stream.Counter(Low((begin + tile) / 4)), pairs, radius_words, angle_words,
                    ahead(touched[0]));
    for (std::size_t pair = 0; pair < pairs; pair += kChains * kLanes) {
      ahead(touched[1]).Fetch(2 * pair, 2 * kChains * kLanes);
      SquareRadii(radius_words + pair, squared_radii + pair);
    }
    Floats first;
    Floats second;
    std::size_t block = 0;
    for (; block + kNoiseBlock <= values; block += kNoiseBlock) {
      ahead(touched[2]).Fetch(block, kNoiseBlock);
      for (std::size_t lane = 0; lane < kHalf; lane += kLanes) {
        rotate(block / 2 + lane, first, second);
        consume(tile + block + lane, first, kLanes);
        consume(tile + block + lane + kHalf, second, kLanes);
      }
    }
    if (block == values) continue;
    HWY_ALIGN float last[kNoiseBlock];
    for (std::size_t lane = 0; lane < kHalf; lane += kLanes) {
      rotate(block / 2 + lane, first, second);
      hn::Store(first, kFloats, last + lane);
      hn::Store(second, kFloats, last + lane + kHalf);
    }
    ForEachVector(0, values % kNoiseBlock, [&](std::size_t i, std::size_t count) HWY_ATTR {
      consume(tile + block + i, hn::Load(kFloats, last + i), count);
    });
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
