#include "core/src/strategies/pareto/parents.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace saltus::internal {
namespace {

constexpr float kNoLead = INFINITY;

// Of floats that are not negative, whose bits then have the same order. So the loop is vectorised.
float LeastOf(const float* values, std::size_t count) {
  std::int32_t least = std::bit_cast<std::int32_t>(kNoLead);
  for (std::size_t i = 0; i < count; ++i)
    least = std::min(least, std::bit_cast<std::int32_t>(values[i]));
  return std::bit_cast<float>(least);
}

}  // namespace

std::vector<double>& Parents::Add(const Costs& costs, double violation) {
  if (size_ == parents_.size()) parents_.emplace_back();
  Parent& parent = parents_[size_++];
  parent.costs = costs;
  parent.violation = violation;
  return parent.places;
}

// A few points that are very poor in one objective must not flatten that axis.
void Parents::MeasureScales() {
  const bool all =
      std::ranges::count(std::span(parents_).first(size_), 0.0, &Parent::violation) < 2;
  std::vector<double> column;
  for (std::size_t j = 0; j < width_ && size_ > 1; ++j) {
    column.clear();
    for (const Parent& parent : std::span(parents_).first(size_)) {
      if (all || parent.violation == 0) column.push_back(parent.costs[j]);
    }
    const auto high = column.end() - 1 - std::ssize(column) / 10;
    std::ranges::nth_element(column, high);
    const auto [lowest, highest] = std::ranges::minmax(column);
    if (highest > lowest) scales_[j] = (*high > lowest ? *high : highest) - lowest;
  }
}

// The lead is the distance of shift-based density estimation (Li, Yang and Liu 2014).
void Parents::Compare(std::span<const std::size_t> group) {
  const std::size_t count = group.size();
  const bool infeasible = count > 0 && parents_[group[0]].violation > 0;
  const std::size_t width = width_ + (infeasible ? 1 : 0);
  columns_.resize(width * count);
  // A violation has no scale, so it counts by its rank.
  for (std::size_t i = 0; infeasible && i < count; ++i)
    columns_[width_ * count + i] = static_cast<float>(i) / static_cast<float>(count);
  for (std::size_t j = 0; j < width_; ++j) {
    double lowest = INFINITY;
    for (std::size_t i = 0; i < count; ++i) lowest = std::min(lowest, parents_[group[i]].costs[j]);
    for (std::size_t i = 0; i < count; ++i) {
      columns_[j * count + i] =
          static_cast<float>(std::min((parents_[group[i]].costs[j] - lowest) / scales_[j], 1e15));
    }
  }
  leads_.assign(count * count, 0);
  beaten_by_.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    float* const row = &leads_[i * count];
    for (std::size_t j = 0; j < width; ++j) {
      const float* const column = &columns_[j * count];
      const float own = column[i];
      for (std::size_t k = 0; k < count; ++k) {
        const float ahead = column[k] - own;
        const float twice = ahead + std::abs(ahead);
        row[k] += twice * twice;
      }
    }
    row[i] = kNoLead;
    int beaten = 0;
    for (std::size_t k = 0; k < count; ++k) beaten += row[k] == 0 ? 1 : 0;
    beaten_by_[i] = beaten;
  }
}

void Parents::Thin(std::size_t first, std::size_t count, std::size_t keep) {
  std::vector<float> least(count);
  std::vector<float> closed(count);  // kNoLead for those that may not be dropped, or have been.
  const auto drop = [&](std::size_t gone) {
    kept_[first + gone] = false;
    closed[gone] = least[gone] = kNoLead;
    for (std::size_t i = 0; i < count; ++i) {
      float* const row = &leads_[i * count];
      if (std::exchange(row[gone], kNoLead) == least[i] && closed[i] == 0)
        least[i] = LeastOf(row, count);
    }
  };
  // The ends of the front stay: the best in each objective, and in all the others together.
  constexpr float kSlight = 0.01F;
  for (std::size_t end = 0; end < 2 * width_ && keep > 2 * width_; ++end) {
    std::ranges::fill(least, 0);
    for (std::size_t j = 0; j < width_; ++j) {
      const float weight = (j == end / 2) == (end % 2 == 0) ? 1 : kSlight;
      for (std::size_t i = 0; i < count; ++i) least[i] += weight * columns_[j * count + i];
    }
    closed[std::ranges::min_element(least) - least.begin()] = kNoLead;
  }
  // Dominated points go first, from the most dominated, and of equal ones the oldest.
  std::vector<std::size_t> dominated;
  for (std::size_t i = 0; i < count; ++i) {
    if (beaten_by_[i] > 0 && closed[i] == 0) dominated.push_back(i);
  }
  std::ranges::sort(dominated, {}, [&](std::size_t i) { return std::pair(-beaten_by_[i], i); });
  std::ranges::fill(least, -1);
  std::size_t left = count;
  for (const std::size_t i : dominated) {
    if (left == keep) return;
    // Of a group of equal points, the last one stays.
    if (LeastOf(&leads_[i * count], count) > 0) continue;
    drop(i);
    --left;
  }
  for (std::size_t i = 0; i < count; ++i)
    least[i] = closed[i] == 0 ? LeastOf(&leads_[i * count], count) : kNoLead;
  for (; left > keep; --left)
    drop(std::ranges::find(least, LeastOf(least.data(), count)) - least.begin());
}

// The way to a narrow feasible region often leads through a larger violation, and such a region is
// best searched from both of its sides.
void Parents::KeepPromising(std::size_t feasible, std::size_t keep) {
  const auto promises = [&](std::size_t one) {
    return std::ranges::none_of(std::span(order_).first(feasible), [&](std::size_t other) {
      return std::ranges::equal(parents_[other].costs, parents_[one].costs, std::less_equal());
    });
  };
  const std::size_t first = std::max(feasible, std::min(keep, size_));
  const std::span<std::size_t> rest = std::span(order_).subspan(first);
  const std::size_t count =
      std::stable_partition(rest.begin(), rest.end(), promises) - rest.begin();
  const std::size_t most = std::max(feasible > 0 ? keep / 4 : keep, 2 * width_ + 1);
  for (std::size_t i = 0; i < count; ++i) kept_[first + i] = true;
  Compare(rest.first(count));
  if (count > most) Thin(first, count, most);
  for (std::size_t i = 0; i < count; ++i)
    next_standing_[first + i] = beaten_by_[i] + (feasible > 0 ? 1 : 0);
}

std::span<const double> Parents::Select(std::size_t keep) {
  order_.resize(size_);
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t i) { return parents_[i].violation; });
  const auto feasible = static_cast<std::size_t>(
      std::ranges::count(order_, 0.0, [&](std::size_t i) { return parents_[i].violation; }));
  const auto old = static_cast<std::size_t>(std::ranges::count_if(
      std::span(order_).first(feasible), [&](std::size_t i) { return i < selected_; }));
  if (selected_ < 2) MeasureScales();
  Compare(std::span(order_).first(feasible));

  gains_.assign(added(), 0);
  for (std::size_t i = old; i < feasible && old > 0; ++i) {
    if (beaten_by_[i] > 0) continue;
    // Only a point that replaces another has brought the front forward.
    float gain = 0;
    for (std::size_t k = 0; k < old; ++k) {
      if (leads_[k * feasible + i] == 0 && standing_[order_[k]] == 0)
        gain = std::max(gain, leads_[i * feasible + k]);
    }
    gains_[order_[i] - selected_] = std::min<double>(std::sqrt(gain), 1);
  }
  kept_.assign(size_, false);
  std::fill_n(kept_.begin(), std::max(feasible, std::min(keep, size_)), true);
  if (feasible > keep) Thin(0, feasible, keep);
  next_standing_.resize(size_);
  std::iota(next_standing_.begin(), next_standing_.end(), 0);
  std::ranges::copy(beaten_by_, next_standing_.begin());
  if (feasible < size_ && keeps_promising_ && 2 * keep <= kMostParents)
    KeepPromising(feasible, keep);

  std::vector<Parent> sorted;
  sorted.reserve(parents_.size());
  standing_.clear();
  for (const bool wanted : {true, false}) {
    for (std::size_t i = 0; i < size_; ++i) {
      if (kept_[i] != wanted) continue;
      sorted.push_back(std::move(parents_[order_[i]]));
      if (wanted) standing_.push_back(next_standing_[i]);
    }
  }
  parents_ = std::move(sorted);
  selected_ = size_ = standing_.size();
  MeasureScales();
  return gains_;
}

const Parent& Parents::Pick(Dice& dice) const {
  std::size_t chosen = dice.Below(selected_);
  for (int i = 1; i < 3; ++i) {
    const std::size_t other = dice.Below(selected_);
    if (standing_[other] < standing_[chosen]) chosen = other;
  }
  return parents_[chosen];
}

const Parent& Parents::Near(const Parent& parent, int tries, Dice& dice) const {
  const Parent* nearest = &parent;
  double least = INFINITY;
  const auto own = static_cast<std::size_t>(&parent - parents_.data());
  for (; tries > 0 && selected_ > 1; --tries) {
    const std::size_t index = dice.Below(selected_ - 1);
    const Parent& other = parents_[index + (index >= own ? 1 : 0)];
    double distance = 0;
    for (std::size_t j = 0; j < width_; ++j)
      distance += std::abs(other.costs[j] - parent.costs[j]) / scales_[j];
    if (distance > least) continue;
    least = distance;
    nearest = &other;
  }
  return *nearest;
}

const Parent& Parents::BestFor(const Costs& weights) const {
  return *std::ranges::min_element(
      std::span(parents_).first(selected_), {}, [&](const Parent& one) {
        double sum = 0;
        for (std::size_t j = 0; j < width_; ++j)
          sum += weights[j] * (one.costs[j] - parents_[0].costs[j]) / scales_[j];
        return std::pair(one.violation, sum);
      });
}

void Parents::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteCounts(
      {static_cast<std::int64_t>(selected_), static_cast<std::int64_t>(added())});
  checkpoint.WriteArray(std::span<const double>(scales_));
  checkpoint.WriteArray(std::span(standing_));
  for (const Parent& parent : std::span(parents_).first(size_)) {
    checkpoint.WriteArray(std::span(parent.places));
    checkpoint.WriteArray(std::span<const double>(parent.costs));
    checkpoint.WriteArray(std::span(&parent.violation, 1));
  }
}

void Parents::Load(CheckpointReader& checkpoint, const Space& space) {
  const auto [selected, added] = checkpoint.ReadCounts<2>();
  checkpoint.Require(std::cmp_less_equal(selected + added, 2 * kMostParents),
                     "the number of parents");
  selected_ = selected;
  size_ = selected + added;
  checkpoint.RequireRoomFor(static_cast<double>(size_ * sizeof(double)) *
                            static_cast<double>(space.searched().size()));
  checkpoint.ReadWithin(scales_, 2 * kLargestCost);
  checkpoint.Require(std::ranges::min(scales_) > 0, "a scale");
  standing_.resize(selected_);
  checkpoint.ReadArray(std::span(standing_));
  parents_.resize(size_);
  for (Parent& parent : parents_) {
    parent.places.resize(space.searched().size());
    checkpoint.ReadWithin(parent.places, 1e100);
    checkpoint.ReadWithin(parent.costs, kLargestCost);
    checkpoint.ReadWithin({&parent.violation, 1}, INFINITY);
    checkpoint.Require(parent.violation >= 0 && space.HasChoices(parent.places), "a parent");
  }
}

}  // namespace saltus::internal
