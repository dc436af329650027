#ifndef SALTUS_CORE_SRC_NOISE_DICE_H_
#define SALTUS_CORE_SRC_NOISE_DICE_H_

#include <cstddef>
#include <cstdint>

#include "core/src/noise/stream.h"

namespace saltus::internal {

// Takes a stream's 32-bit words one after another.
class Dice {
 public:
  explicit Dice(const Stream& stream) : stream_(stream) {}

  std::uint32_t Word() {
    if (taken_ % 4 == 0) words_ = Philox(stream_.Counter(Low(taken_ / 4)), stream_.seed);
    return words_[taken_++ % 4];
  }
  // In [0, 1).
  double Uniform() { return Word() * 0x1p-32; }
  // Between -1 and 1, and most often near 0.
  double Triangular() {
    const std::uint32_t word = Word();
    return (static_cast<double>(word >> 16) - static_cast<double>(word & 0xffff)) * 0x1p-16;
  }
  bool Chance(double probability) { return Uniform() < probability; }
  // For a count of at most 2^32.
  std::size_t Below(std::size_t count) { return std::uint64_t{Word()} * count >> 32; }

 private:
  Stream stream_;
  std::uint64_t taken_ = 0;
  PhiloxWords words_{};
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_DICE_H_
