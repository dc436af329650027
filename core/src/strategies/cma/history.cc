#include "core/src/strategies/cma/history.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/src/arithmetic.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kLongestWindow = 20000;

double MedianOf(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + std::ssize(copy) / 2;
  std::nth_element(copy.begin(), middle, copy.end());
  return *middle;
}

}  // namespace

void FitnessHistory::Restart(std::size_t dimension, std::size_t population) {
  recent_ = std::min(10 + DivideUp(30 * dimension, population), kLongestWindow);
  added_ = 0;
  bests_.clear();
  medians_.clear();
}

void FitnessHistory::Add(double best, double median) {
  if (bests_.size() == 2 * kLongestWindow) {
    for (auto* series : {&bests_, &medians_})
      series->erase(series->begin(), series->begin() + kLongestWindow);
  }
  bests_.push_back(best);
  medians_.push_back(median);
  ++added_;
}

bool FitnessHistory::Within(double tolerance) const {
  if (bests_.size() < recent_ || !(bests_.back() - medians_.back() < tolerance)) return false;
  const auto recent = std::span(bests_).last(recent_);
  const auto [lowest, highest] = std::minmax_element(recent.begin(), recent.end());
  return *highest - *lowest < tolerance;
}

bool FitnessHistory::Equal() const {
  if (bests_.size() < recent_) return false;
  const auto recent = std::span(bests_).last(recent_);
  return std::all_of(recent.begin(), recent.end(),
                     [&](double best) { return best == recent.back(); });
}

bool FitnessHistory::Stagnates(bool drift) const {
  const std::size_t window = std::min(std::max(added_ / 5, 110 + recent_), kLongestWindow);
  // A check costs as much as several generations of a small problem.
  if (bests_.size() < window || added_ % std::bit_floor(window / 8) != 0) return false;
  const auto then_and_now = [&](const std::vector<double>& series) {
    const auto last = std::span(series).last(window);
    return std::pair(MedianOf(last.first(window * 3 / 10)), MedianOf(last.last(window * 3 / 10)));
  };
  const auto [best_then, best] = then_and_now(bests_);
  const auto [median_then, median] = then_and_now(medians_);
  if (!drift) return best <= best_then && median <= median_then;
  const double gap = best - median;
  return gap >= best_then - median_then && std::abs(best - best_then) < gap;
}

bool FitnessHistory::LooksLikeNoise() const {
  const std::size_t window = std::max<std::size_t>(2 * recent_, bests_.size() / 3);
  if (bests_.size() < window) return false;
  const auto medians = std::span(medians_).last(window);
  std::vector<double> gaps(window);
  std::ranges::transform(std::span(bests_).last(window), medians, gaps.begin(), std::minus());
  if (!std::ranges::all_of(gaps, [](double gap) { return std::isfinite(gap); })) return false;
  const std::size_t third = window / 3;
  const double gap = MedianOf(std::span(gaps).last(third));
  const double progress = MedianOf(medians.last(third)) - MedianOf(medians.first(third));
  // Rounding errors are noise too, but no setting helps against them.
  return gap > 1e-6 * std::abs(medians.back()) && progress < gap / 2 &&
         gap > MedianOf(std::span(gaps).first(third)) / 2;
}

void FitnessHistory::Describe(pb::CmaRecord& record) const {
  record.set_history_added(added_);
  record.set_history_kept(bests_.size());
}

void FitnessHistory::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(bests_));
  checkpoint.WriteArray(std::span(medians_));
}

void FitnessHistory::Load(const pb::CmaRecord& record, CheckpointReader& checkpoint) {
  checkpoint.Require(record.history_kept() <= 2 * kLongestWindow, "the history of cma_es");
  added_ = record.history_added();
  for (auto* series : {&bests_, &medians_}) {
    series->resize(record.history_kept());
    checkpoint.ReadArray(std::span(*series));
    checkpoint.Require(
        std::none_of(series->begin(), series->end(), [](double x) { return std::isnan(x); }),
        "the history of cma_es");
  }
}

}  // namespace saltus::internal
