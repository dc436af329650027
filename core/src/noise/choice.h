#ifndef SALTUS_CORE_SRC_NOISE_CHOICE_H_
#define SALTUS_CORE_SRC_NOISE_CHOICE_H_

#include <cstdint>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "core/src/noise/stream.h"

namespace saltus::internal {

// `count` different numbers below `among`, in random order: the first places of a Fisher-Yates
// shuffle. It takes time in proportion to `count`.
inline std::vector<std::uint32_t> ChooseDistinct(const Stream& stream, std::uint32_t count,
                                                 std::uint32_t among) {
  // Places past `near` are stored only once a swap reaches them.
  constexpr std::uint32_t kDense = 64;
  std::vector<std::uint32_t> near(among / kDense <= count ? among : count);
  std::iota(near.begin(), near.end(), 0);
  std::unordered_map<std::uint32_t, std::uint32_t> far;
  for (std::uint32_t place = 0; place < count; ++place) {
    const std::uint32_t other = place + Low(stream.Bits(place) % (among - place));
    std::swap(near[place],
              other < near.size() ? near[other] : far.try_emplace(other, other).first->second);
  }
  near.resize(count);
  return near;
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_CHOICE_H_
