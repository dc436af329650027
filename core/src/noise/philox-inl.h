// Philox on vectors of counters. Included once for each target.
#if defined(SALTUS_CORE_SRC_NOISE_PHILOX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_CORE_SRC_NOISE_PHILOX_INL_H_
#undef SALTUS_CORE_SRC_NOISE_PHILOX_INL_H_
#else
#define SALTUS_CORE_SRC_NOISE_PHILOX_INL_H_
#endif

#include <cstdint>

#include "base/src/simd-inl.h"
#include "core/src/noise/philox.h"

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

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
