#include "cli/src/report/importance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/src/noise/stream.h"
#include "core/src/ranking/statistics.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kBins = 32;
constexpr std::size_t kFewestRows = 30;
constexpr std::size_t kFolds = 3;
constexpr int kTrees = 60;
constexpr double kShrinkage = 0.2;
constexpr double kSmallestLeaf = 3;
constexpr std::size_t kSplits = 7;  // Three levels.

using Bins = std::vector<std::uint8_t>;

// Half of the edges are quantiles and half are evenly spaced, because a search crowds its points
// around the best. An inactive variable gets some active value, or it would take the credit of the
// choice that it depends on.
Bins Binned(const Predictor& predictor) {
  std::vector<double> sorted = predictor.values;
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  std::vector<double> edges;
  for (std::size_t i = 1; i < kBins / 2 && !sorted.empty(); ++i) {
    edges.push_back(sorted[sorted.size() * i / (kBins / 2)]);
    edges.push_back(std::lerp(sorted.front(), sorted.back(), static_cast<double>(2 * i) / kBins));
  }
  std::ranges::sort(edges);
  Bins bins;
  for (double value : predictor.values) {
    if (std::isnan(value))
      value = sorted.empty() ? 0 : sorted[Stream().Bits(Low(bins.size())) % sorted.size()];
    const auto place = predictor.unordered ? static_cast<std::ptrdiff_t>(std::fmod(value, kBins))
                                           : std::ranges::upper_bound(edges, value) - edges.begin();
    bins.push_back(static_cast<std::uint8_t>(place));
  }
  return bins;
}

struct Total {
  double sum = 0;
  double count = 0;

  double mean() const { return count > 0 ? sum / count : 0; }
};

// The children of node i are 2i + 1 and 2i + 2. A split sends the bins in its mask to the second.
struct Tree {
  struct Split {
    std::size_t predictor = 0;
    std::uint32_t mask = 0;
  };

  template <class BinOf>
  double Predict(BinOf bin_of) const {
    std::size_t node = 0;
    while (node < kSplits)
      node = 2 * node + 1 + (splits[node].mask >> bin_of(splits[node].predictor) & 1);
    return leaves[node - kSplits];
  }

  std::array<Split, kSplits> splits{};
  std::array<double, kSplits + 1> leaves{};
};

class Booster {
 public:
  Booster(std::span<const Predictor> predictors, std::span<const Bins> bins,
          std::span<const double> target, const std::vector<std::size_t>& rows)
      : predictors_(predictors), bins_(bins), residuals_(target.begin(), target.end()) {
    for (Tree& tree : trees_) Grow(tree, rows);
  }

  template <class BinOf>
  double Predict(BinOf bin_of) const {
    double sum = 0;
    for (const Tree& tree : trees_) sum += tree.Predict(bin_of);
    return sum;
  }

 private:
  Tree::Split BestSplit(std::span<const std::size_t> rows, Total all) const {
    Tree::Split best;
    double best_score = all.sum * all.mean();
    for (std::size_t p = 0; p < bins_.size(); ++p) {
      std::array<Total, kBins> totals{};
      for (const std::size_t row : rows) {
        totals[bins_[p][row]].sum += residuals_[row];
        ++totals[bins_[p][row]].count;
      }
      std::array<std::size_t, kBins> order{};
      std::iota(order.begin(), order.end(), 0);
      if (predictors_[p].unordered)
        std::ranges::sort(order, {}, [&](std::size_t bin) { return totals[bin].mean(); });
      Total taken;
      std::uint32_t mask = 0;
      for (const std::size_t bin : order) {
        taken = {taken.sum + totals[bin].sum, taken.count + totals[bin].count};
        mask |= std::uint32_t{1} << bin;
        const Total rest{all.sum - taken.sum, all.count - taken.count};
        const double score = taken.sum * taken.mean() + rest.sum * rest.mean();
        if (std::min(taken.count, rest.count) < kSmallestLeaf || score <= best_score) continue;
        best = {p, mask};
        best_score = score;
      }
    }
    return best;
  }

  void Grow(Tree& tree, const std::vector<std::size_t>& rows) {
    std::array<std::vector<std::size_t>, 2 * kSplits + 1> members{rows};
    for (std::size_t node = 0; node < members.size(); ++node) {
      Total all{0, static_cast<double>(members[node].size())};
      for (const std::size_t row : members[node]) all.sum += residuals_[row];
      if (node >= kSplits) {
        const double leaf = tree.leaves[node - kSplits] = kShrinkage * all.mean();
        for (const std::size_t row : members[node]) residuals_[row] -= leaf;
        continue;
      }
      const Tree::Split split = tree.splits[node] = BestSplit(members[node], all);
      for (const std::size_t row : members[node])
        members[2 * node + 1 + (split.mask >> bins_[split.predictor][row] & 1)].push_back(row);
    }
  }

  std::span<const Predictor> predictors_;
  std::span<const Bins> bins_;
  std::vector<double> residuals_;
  std::array<Tree, kTrees> trees_;
};

// Clips the most extreme 2% at each end, and leaves mean 0 and variance 1. False if it is constant.
bool Standardize(std::vector<double>& target) {
  std::vector<double> sorted = target;
  std::ranges::sort(sorted);
  const std::size_t tail = sorted.size() / 50;
  for (double& value : target)
    value = std::clamp(value, sorted[tail], sorted[sorted.size() - 1 - tail]) / 4;
  const double mean = Mean(target);
  const double deviation = StandardDeviation(target);
  if (!(deviation > 0)) return false;
  for (double& value : target) value = (value - mean) / deviation;
  return true;
}

}  // namespace

std::optional<Importance> ImportanceOf(std::span<const Predictor> predictors,
                                       std::vector<double> target) {
  if (target.size() < kFewestRows || !Standardize(target)) return std::nullopt;
  std::vector<Bins> bins;
  for (const Predictor& predictor : predictors) bins.push_back(Binned(predictor));
  Importance importance{std::vector<double>(predictors.size()), 1};
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    std::vector<std::size_t> seen;
    for (std::size_t row = 0; row < target.size(); ++row) {
      if (row % kFolds != fold) seen.push_back(row);
    }
    const Booster model(predictors, bins, target, seen);
    for (std::size_t row = fold; row < target.size(); row += kFolds) {
      const auto error = [&](std::size_t shuffled) {
        const std::size_t other = Stream{row}.Bits(Low(shuffled)) % target.size();
        const double miss = target[row] - model.Predict([&](std::size_t p) {
          return bins[p][p == shuffled ? other : row];
        });
        return miss * miss / static_cast<double>(target.size());
      };
      const double plain = error(bins.size());
      importance.explained -= plain;
      for (std::size_t p = 0; p < bins.size(); ++p) importance.shares[p] += error(p) - plain;
    }
  }
  double total = 0;
  for (double& share : importance.shares) total += share = std::max(share, 0.0);
  for (double& share : importance.shares) share /= total > 0 ? total : 1;
  return importance;
}

}  // namespace saltus::internal
