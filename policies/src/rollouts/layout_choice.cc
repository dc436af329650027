#include "policies/src/rollouts/layout_choice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace saltus::internal {

std::vector<std::size_t> LayoutsWorthTrying(const LayoutNeeds& needs) {
  const auto first =
      static_cast<double>(needs.first_cache_bytes > 0 ? needs.first_cache_bytes : 32 << 10);
  const auto second =
      static_cast<double>(needs.second_cache_bytes > 0 ? needs.second_cache_bytes : 512 << 10);
  const auto fitting = [&](double bytes) {
    return std::min(needs.members,
                    std::bit_floor(static_cast<std::size_t>(bytes / needs.member_bytes)));
  };
  if (needs.member_bytes * static_cast<double>(needs.lanes) > 2 * second) {
    const std::size_t few = std::max<std::size_t>(fitting(second * 3 / 4), 1);
    return needs.batched ? std::vector{kMemberInEachLane, few} : std::vector{few};
  }
  std::vector<std::size_t> layouts = {kMemberInEachLane, needs.members, fitting(first),
                                      fitting(first * 4 / 3)};
  std::ranges::sort(layouts);
  layouts.erase(std::unique(layouts.begin(), layouts.end()), layouts.end());
  return layouts;
}

LayoutTrial::LayoutTrial(std::vector<std::size_t> layouts)
    : layouts_(std::move(layouts)), least_costs_(layouts_.size(), INFINITY) {}

void LayoutTrial::Record(double cost) {
  constexpr std::size_t kRoundsForAll = 2;
  constexpr double kHopeless = 1.3;
  if (round_ >= kRounds) {
    if (++round_ < kRounds + kBlocksBetween) return;
    std::ranges::fill(least_costs_, INFINITY);
    round_ = current_ = 0;
    return;
  }
  least_costs_[current_] = std::min(least_costs_[current_], cost);
  const auto best = std::ranges::min_element(least_costs_);
  do {
    current_ = (current_ + 1) % layouts_.size();
    round_ += current_ == 0 ? 1 : 0;
  } while (round_ >= kRoundsForAll && least_costs_[current_] > kHopeless * *best);
  if (round_ >= kRounds) current_ = best - least_costs_.begin();
}

}  // namespace saltus::internal
