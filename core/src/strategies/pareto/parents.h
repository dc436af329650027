#ifndef SALTUS_CORE_SRC_STRATEGIES_PARETO_PARENTS_H_
#define SALTUS_CORE_SRC_STRATEGIES_PARETO_PARENTS_H_

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/src/noise/dice.h"
#include "core/src/space/space.h"
#include "proto/src/checkpoint.h"
#include "proto/src/output_values.h"

namespace saltus::internal {

// A value for each objective, of which lower is better. Any others are 0.
using Costs = std::array<double, kMostObjectives>;

inline constexpr double kLargestCost = 1e300;
// Select compares all pairs, so it should keep at most so many, and take at most as many more.
inline constexpr std::size_t kMostParents = 256;

struct Parent {
  std::vector<double> places;  // On the space's straight axes, and then any unordered choices.
  Costs costs;
  double violation;
};

// The few points that a search of a front breeds from. They are good, and well spread.
class Parents {
 public:
  // With `keeps_promising`, some infeasible points stay for their good objectives. That needs
  // bounds, because they would otherwise follow the objectives to any distance.
  Parents(std::size_t objectives, bool keeps_promising)
      : width_(objectives), keeps_promising_(keeps_promising) {
    scales_.fill(1);
  }

  // Select must follow before anything is read. It gives a buffer for the places.
  std::vector<double>& Add(const Costs& costs, double violation);
  // Keeps at most so many, and any promising ones. Returns what each of those that were added has
  // gained over the others, as a share of the scales. It holds until the next call.
  std::span<const double> Select(std::size_t keep);

  std::size_t size() const { return size_; }
  std::size_t added() const { return size_ - selected_; }
  const Parent& operator[](std::size_t index) const { return parents_[index]; }
  // Those that no other dominates.
  std::size_t leaders() const { return std::ranges::count(standing_, 0); }
  bool all_infeasible() const { return selected_ > 0 && parents_[0].violation > 0; }
  // The spread of each cost.
  const Costs& scales() const { return scales_; }

  // These choose among the parents, of which there is at least one. Pick prefers the better ones.
  const Parent& Pick(Dice& dice) const;
  // The nearest in its costs of so many random others, or the same if there is no other.
  const Parent& Near(const Parent& parent, int tries, Dice& dice) const;
  // The one with the least weighted sum of scaled costs.
  const Parent& BestFor(const Costs& weights) const;

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint, const Space& space);

 private:
  void MeasureScales();
  // Fills leads_ and beaten_by_, for feasible points or for infeasible ones in their order.
  void Compare(std::span<const std::size_t> group);
  // Of the group that was compared, which begins at `first` in order_.
  void Thin(std::size_t first, std::size_t count, std::size_t keep);
  void KeepPromising(std::size_t feasible, std::size_t keep);

  std::size_t width_;
  bool keeps_promising_;
  std::vector<Parent> parents_;  // Those beyond size_ only keep their memory.
  std::size_t size_ = 0;
  std::size_t selected_ = 0;
  Costs scales_{};
  std::vector<std::int64_t> standing_;  // Of each parent. Lower is better.

  // Scratch.
  std::vector<std::size_t> order_;
  std::vector<float> columns_;
  // How far the row's point is ahead of the column's, squared. It is 0 if it is nowhere ahead.
  std::vector<float> leads_;
  std::vector<std::int64_t> beaten_by_;
  std::vector<std::int64_t> next_standing_;
  std::vector<bool> kept_;
  std::vector<double> gains_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PARETO_PARENTS_H_
