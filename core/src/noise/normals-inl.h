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
#include "base/src/simd-inl.h"
#include "core/src/noise/stream.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

using WordTag = hn::RebindToUnsigned<FloatTag>;
using Words = hn::Vec<WordTag>;
inline constexpr WordTag kWords;
inline constexpr hn::RebindToSigned<FloatTag> kInts;
inline constexpr hn::Repartition<std::uint64_t, FloatTag> kWide;

// Vectors in flight, to hide latency. Four measure the same.
inline constexpr std::size_t kChains = 2;

// Fetches part of an array into the L2 cache, if there is an array.
struct Lookahead {
  // GCC drops a call that only prefetches, unless it is inlined first.
  HWY_INLINE void Fetch(std::size_t offset, std::size_t count) const {
    constexpr std::size_t kLine = 16;
    if (array == nullptr) return;
    for (std::size_t i = 0; i < count; i += kLine) __builtin_prefetch(array + offset + i, 0, 2);
  }

  const float* array = nullptr;
};

// Philox on a vector of counters. Each word sits in the low half of a 64-bit lane, where the
// widening multiply wants it, so that no round has to repack anything.
class PhiloxLanes {
 public:
  explicit PhiloxLanes(std::uint64_t key) {
    for (int round = 0; round < kPhiloxRounds; ++round) {
      const auto round_key = PhiloxRoundKey(key, round);
      keys_[round][0] = hn::Set(kWords, round_key[0]);
      keys_[round][1] = hn::Set(kWords, round_key[1]);
    }
  }

  // For consecutive counters from `first`, stores the words (x1, x0) of each in `low` and
  // (x3, x2) in `high`. Rounds `count`, the words in each array, up to kChains vectors.
  HWY_INLINE void Generate(const PhiloxWords& first, std::size_t count,
                           std::uint32_t* HWY_RESTRICT low, std::uint32_t* HWY_RESTRICT high,
                           Lookahead ahead) const {
    Words index = hn::BitCast(kWords, hn::Iota(kWide, first[0]));
    for (std::size_t i = 0; i < count; i += kChains * kLanes) {
      ahead.Fetch(2 * i, 2 * kChains * kLanes);
      Words x[kChains][4];
      for (auto& chain : x) {
        chain[0] = index;
        for (int word = 1; word < 4; ++word) chain[word] = hn::Set(kWords, first[word]);
        index = hn::Add(index, hn::Set(kWords, kLanes / 2));
      }
      HWY_UNROLL(8)
      for (int round = 0; round + 1 < kPhiloxRounds; ++round) {
        HWY_UNROLL(4)
        for (auto& chain : x) Round(keys_[round], chain);
      }
      HWY_UNROLL(4)
      for (std::size_t c = 0; c < kChains; ++c) {
        const Words* key = keys_[kPhiloxRounds - 1];
        hn::Store(hn::Xor(Product(x[c][2], 1), ToHigh(hn::Xor(x[c][1], key[0]))), kWords,
                  low + i + c * kLanes);
        hn::Store(hn::Xor(Product(x[c][0], 0), ToHigh(hn::Xor(x[c][3], key[1]))), kWords,
                  high + i + c * kLanes);
      }
    }
  }

 private:
  static HWY_INLINE Words Product(Words x, int multiplier) {
    return hn::BitCast(kWords, hn::MulEven(x, hn::Set(kWords, kPhiloxMultipliers[multiplier])));
  }
  static HWY_INLINE Words ToLow(Words x) {
    return hn::BitCast(kWords, hn::ShiftRight<32>(hn::BitCast(kWide, x)));
  }
  static HWY_INLINE Words ToHigh(Words x) {
    return hn::BitCast(kWords, hn::ShiftLeft<32>(hn::BitCast(kWide, x)));
  }
  static HWY_INLINE void Round(const Words (&key)[2], Words (&x)[4]) {
    const Words first = Product(x[0], 0);
    const Words second = Product(x[2], 1);
    x[0] = hn::Xor3(ToLow(second), x[1], key[0]);
    x[1] = second;
    x[2] = hn::Xor3(ToLow(first), x[3], key[1]);
    x[3] = first;
  }

  Words keys_[kPhiloxRounds][2];
};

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
