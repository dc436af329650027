#include "core/src/noise/choice.h"

#include <numeric>
#include <unordered_map>

namespace saltus::internal {

std::vector<std::uint32_t> ChooseDistinct(const Stream& stream, std::uint32_t count,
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
