#include "core/src/collections/front.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <queue>

#include "core/src/collections/hypervolume.h"
#include "core/src/noise/philox.h"
#include "proto/src/output_values.h"

namespace saltus::internal {
namespace {

// The indices of distinct points in an order that keeps a BoxTree balanced, although they are
// sorted.
std::vector<std::uint32_t> Scattered(std::size_t count) {
  auto stride = static_cast<std::size_t>(0.618 * static_cast<double>(count));
  while (count > 1 && std::gcd(stride, count) != 1) ++stride;
  std::vector<std::uint32_t> indices(count);
  for (std::size_t i = 0; i < count; ++i) indices[i] = Low((i + 1) * stride % count);
  return indices;
}

struct Crowded {
  std::vector<bool> dropped;
  double room = 0;  // Of the last one.
};

// Marks `surplus` points, each in its turn the one that is nearest to its two neighbours. The best
// point along each axis stays.
Crowded MostCrowded(std::span<const double> points, std::size_t width, std::size_t surplus) {
  const std::size_t count = points.size() / width;
  BoxTree tree(width);
  for (const std::uint32_t i : Scattered(count)) tree.Insert(i, &points[i * width]);
  const auto room_of = [&](std::uint32_t i) {
    std::array<BoxTree::Neighbour, 3> nearest{};
    tree.FindNearest(&points[i * width], nearest);
    return std::sqrt(nearest[1].squared_distance) * std::sqrt(nearest[2].squared_distance);
  };
  std::vector<std::uint32_t> ends(width);
  for (std::uint32_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      if (points[i * width + j] < points[ends[j] * width + j]) ends[j] = i;
    }
  }
  using Entry = std::pair<double, std::uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (std::ranges::count(ends, i) == 0) queue.emplace(room_of(i), i);
  }
  Crowded crowded{std::vector<bool>(count)};
  while (surplus > 0) {
    const auto [known, i] = queue.top();
    queue.pop();
    // A point's room only grows as others leave.
    if (const double room = room_of(i); room > known) {
      queue.emplace(room, i);
      continue;
    }
    tree.Erase(i, &points[i * width]);
    crowded.dropped[i] = true;
    crowded.room = known;
    --surplus;
  }
  return crowded;
}

}  // namespace

Front::Front(const pb::Config& config, const Space& space, bool in_double)
    : Collection(config, space, in_double),
      signs_(ObjectiveSigns(config)),
      width_(signs_.size()),
      tree_(width_) {
  figures_.assign(width_, INFINITY);
  figures_.resize(2 * width_, -INFINITY);
  figures_.resize(3 * width_ + 1, 0);
}

void Front::Clear() {
  costs_.clear();
  order_.clear();
  free_slots_.clear();
  for (std::size_t i = 0; i < width_; ++i) clearance(i) = 0;
  RebuildTree();
  measured_.reset();
}

std::vector<std::uint32_t>::iterator Front::PlaceOf(const double* costs) {
  return std::ranges::partition_point(order_, [&](std::uint32_t slot) {
    return std::lexicographical_compare(CostsOf(slot), CostsOf(slot) + width_, costs,
                                        costs + width_);
  });
}

Collection::Admission Front::Admit(std::span<const double> outputs) {
  std::array<double, kMostObjectives> own{};
  for (std::size_t i = 0; i < width_; ++i) own[i] = -signs_[i] * outputs[i];
  const double* const costs = own.data();
  const auto below = [&](auto /*any*/, const double* at) {
    return WeaklyDominates(at, costs, width_);
  };
  const auto above = [&](auto /*any*/, const double* at) {
    return WeaklyDominates(costs, at, width_);
  };
  if (tree_.Search(
          costs, [&](const double* low, const double* high) { return below(high, low); }, below))
    return {};

  beaten_.clear();
  tree_.Search(costs, above, [&](std::uint32_t slot, const double* at) {
    if (above(slot, at)) beaten_.push_back(slot);
    return false;
  });
  if (beaten_.empty() && Crowds(costs)) return {};
  for (const std::uint32_t slot : beaten_) {
    tree_.Erase(slot, CostsOf(slot));
    order_.erase(PlaceOf(CostsOf(slot)));
    free_slots_.push_back(slot);
  }
  if (free_slots_.empty()) {
    free_slots_.push_back(Low(members_.size()));
    costs_.resize(costs_.size() + width_);
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  std::copy_n(costs, width_, &costs_[slot * width_]);
  order_.insert(PlaceOf(costs), slot);
  tree_.Insert(slot, costs);
  if (--insertions_to_rebuild_ == 0) RebuildTree();
  for (std::size_t i = 0; i < width_; ++i) {
    lowest(i) = std::min(lowest(i), costs[i]);
    highest(i) = std::max(highest(i), costs[i]);
  }
  measured_.reset();
  return {&Seat(slot, outputs)};
}

bool Front::Crowds(const double* costs) {
  if (5 * std::ssize(order_) < 4 * config_.max_front()) return false;
  std::array<double, kMostObjectives> from{};
  std::array<double, kMostObjectives> to{};
  for (std::size_t i = 0; i < width_; ++i) {
    if (costs[i] <= lowest(i)) return false;
    from[i] = costs[i] - clearance(i);
    to[i] = costs[i] + clearance(i);
  }
  const auto overlaps = [&](const double* low, const double* high) {
    return WeaklyDominates(low, to.data(), width_) && WeaklyDominates(from.data(), high, width_);
  };
  return tree_.Search(costs, overlaps,
                      [&](std::uint32_t /*slot*/, const double* at) { return overlaps(at, at); });
}

void Front::RebuildTree() {
  tree_.Clear();
  for (const std::uint32_t i : Scattered(size())) tree_.Insert(order_[i], CostsOf(order_[i]));
  insertions_to_rebuild_ = 2 * size() + 64;
}

Front::Scaled Front::Scale(double worst_share) const {
  Scaled scaled{std::vector<double>(size() * width_)};
  std::vector<double> column(size());
  const auto skipped = static_cast<std::ptrdiff_t>(worst_share * static_cast<double>(size()));
  for (std::size_t j = 0; j < width_; ++j) {
    // Halves cannot overflow when they are subtracted.
    for (std::size_t i = 0; i < size(); ++i) column[i] = CostsOf(order_[i])[j] / 2;
    const auto ranked = [&](std::ptrdiff_t rank) {
      std::ranges::nth_element(column, column.begin() + rank);
      return column[rank];
    };
    const double low = ranked(0);
    double range = ranked(std::ssize(column) - 1 - skipped) - low;
    if (range == 0) range = std::ranges::max(column) - low;
    scaled.half_ranges[j] = range;
    for (std::size_t i = 0; i < size() && range > 0; ++i)
      scaled.shares[i * width_ + j] = std::min((CostsOf(order_[i])[j] / 2 - low) / range, 1e100);
  }
  return scaled;
}

void Front::Settle() {
  const auto limit = static_cast<std::size_t>(config_.max_front());
  if (size() <= limit) return;
  // A large front makes room for many newcomers at once, so that thinning costs little for each.
  constexpr std::size_t kLargestExact = 500;
  const std::size_t kept = limit <= kLargestExact ? limit : limit - limit / 10;
  // A few members that are very poor in one objective must not flatten that axis.
  const Scaled scaled = Scale(0.05);
  const auto [dropped, room] = MostCrowded(scaled.shares, width_, size() - kept);
  for (std::size_t i = 0; i < width_ && kept < limit; ++i)
    clearance(i) = room * scaled.half_ranges[i];
  std::vector<std::uint32_t> order;
  for (std::size_t i = 0; i < size(); ++i) (dropped[i] ? free_slots_ : order).push_back(order_[i]);
  order_ = std::move(order);
  RebuildTree();
  measured_.reset();
}

std::vector<double> Front::reference() const {
  std::vector<double> reference;
  for (std::size_t i = 0; i < width_; ++i) {
    const pb::ObjectiveConfig& objective = config_.objective(static_cast<int>(i));
    const double worst = figures_[width_ + i];
    double margin = worst / 10 - figures_[i] / 10;
    if (margin == 0) margin = worst == 0 ? 1 : std::abs(worst) / 10;
    const double beyond = size() == 0 ? kNoValue : worst + margin;
    reference.push_back(objective.has_reference() ? objective.reference() : -signs_[i] * beyond);
  }
  return reference;
}

double Front::Measure() {
  if (measured_) return *measured_;
  std::vector<double> corner = reference();
  for (std::size_t i = 0; i < width_; ++i) corner[i] *= -signs_[i];
  std::vector<double> inside(size() * width_);
  std::size_t end = 0;
  for (const std::uint32_t slot : order_) {
    bool below = true;
    for (std::size_t i = 0; i < width_; ++i)
      below &= (inside[end + i] = CostsOf(slot)[i]) < corner[i];
    end += below ? width_ : 0;
  }
  const double volume = Hypervolume(std::span(inside).first(end), corner);
  return measured_.emplace(std::isfinite(volume) ? volume : kNoValue);
}

void Front::Describe(Report& report, bool exact) {
  constexpr double kSecondsForEachMember = 20e-6;
  constexpr double kSecondsForAnyGeneration = 1e-3;
  const double allowed = std::max(
      kSecondsForAnyGeneration, kSecondsForEachMember * static_cast<double>(config_.population()));
  const double wait = std::min(HypervolumeSeconds(size(), width_) / allowed,
                               static_cast<double>(report.generation) / 4);
  const std::uint64_t period = std::bit_floor(static_cast<std::uint64_t>(std::max(wait, 1.0)));
  if (report.generation % period == 0) last_measure() = Measure();
  report.member_count = static_cast<std::int64_t>(size());
  // The extra measure at the end leaves no trace, so a run that is extended equals a longer one.
  report.hypervolume = exact ? Measure() : last_measure();
}

std::vector<const Member*> Front::Members() const {
  std::vector<const Member*> members(size());
  std::ranges::transform(order_, members.begin(),
                         [&](std::uint32_t slot) { return &members_[slot]; });
  return members;
}

const Member& Front::centre() const {
  const std::vector<double> scaled = Scale(0).shares;
  std::pair<double, double> least(INFINITY, INFINITY);
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const std::span<const double> shares = std::span(scaled).subspan(i * width_, width_);
    const std::pair own(std::ranges::max(shares),
                        std::accumulate(shares.begin(), shares.end(), 0.0));
    if (own >= least) continue;
    least = own;
    chosen = i;
  }
  return members_[order_[chosen]];
}

}  // namespace saltus::internal
