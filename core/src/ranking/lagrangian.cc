#include "core/src/ranking/lagrangian.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kLagrangianSection = "lagrangian";

// With these, no penalty leaves the doubles.
constexpr double kLargestExcess = 1e70;
constexpr double kLargestPenalty = 1e140;
constexpr double kLargestMultiplier = 1e210;

// The search aims this many standard deviations inside a limit, so most candidates are feasible.
constexpr double kInset = 0.5;
// With less, the multipliers and the search's mean chase each other in circles.
constexpr double kMultiplierDamping = 30;
// Of the merits' spread, which a penalty's curvature should make in one dimension.
constexpr double kCurvatureShare = 0.8;
constexpr double kLeanRate = 0.3;
constexpr double kMostLean = 3;

// Unlike StandardDeviation, it gives the same bits with every C library.
double SpreadOf(std::span<const double> values) {
  const double mean = Mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::min(std::sqrt(squares / static_cast<double>(values.size())), kLargestPenalty);
}

double OrElse(double value, double fallback) { return value > 0 ? value : fallback; }

// The median absolute deviation, scaled to equal the standard deviation of normal values.
double UsualSpreadOf(std::vector<double> values) {
  const double middle = Median(values);
  for (double& value : values) value = std::abs(value - middle);
  return std::min(1.4826 * Median(std::move(values)), kLargestPenalty);
}

}  // namespace

Lagrangian::Lagrangian(std::vector<Limit> limits, std::size_t dimension, bool has_jumps)
    : limits_(std::move(limits)),
      dimension_(static_cast<double>(dimension)),
      has_jumps_(has_jumps),
      weights_(limits_.size()) {}

void Lagrangian::Penalize(const Outcomes& outcomes, std::span<Scored> merits) {
  rows_.clear();
  merits_.clear();
  for (std::size_t row = 0; row < merits.size(); ++row) {
    if (std::isnan(merits[row].fitness)) continue;
    rows_.push_back(row);
    merits_.push_back(merits[row].fitness);
  }
  const double fitness_spread = OrElse(SpreadOf(merits_), OrElse(std::abs(merits_[0]), 1));
  seen_.assign(limits_.size(), {});
  for (std::size_t k = 0; k < limits_.size(); ++k) {
    excesses_.clear();
    for (const std::size_t row : rows_) {
      excesses_.push_back(
          std::clamp(limits_[k].Excess(outcomes.outputs(row)), -kLargestExcess, kLargestExcess));
    }
    Seen& seen = seen_[k];
    const double usual = has_jumps_ ? UsualSpreadOf(excesses_) : SpreadOf(excesses_);
    const double inset = std::min(kInset * usual, limits_[k].width / 2);
    seen.spread = usual > 0 ? usual : SpreadOf(excesses_);
    seen.mean = (has_jumps_ ? Median(excesses_) : Mean(excesses_)) + inset;
    seen.lean = usual > 0       ? std::clamp(seen.mean / usual, -kMostLean, kMostLean)
                : seen.mean > 0 ? kMostLean
                                : 0;
    Weights& weights = weights_[k];
    if (weights.penalty == 0) {
      if (std::ranges::max(excesses_) <= 0) continue;
      const double scale = OrElse(seen.spread, seen.mean);
      weights.penalty = std::clamp(fitness_spread / scale / (scale + std::max(seen.mean, 0.0)),
                                   1 / kLargestPenalty, kLargestPenalty);
    }
    // Further inside than this, a limit costs the same everywhere.
    const double slack = std::min(weights.multiplier / weights.penalty, kLargestExcess);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const double excess = std::max(excesses_[i] + inset, -slack);
      seen.active |= excess > -slack;
      merits_[i] -= excess * (weights.multiplier + weights.penalty / 2 * excess);
    }
  }
  constexpr double kLargest = std::numeric_limits<double>::max();
  for (std::size_t i = 0; i < rows_.size(); ++i)
    merits[rows_[i]].fitness = merits_[i] = std::clamp(merits_[i], -kLargest, kLargest);
  merit_spread_ = OrElse(has_jumps_ ? UsualSpreadOf(merits_) : 0, SpreadOf(merits_));
}

void Lagrangian::Adapt() {
  const double root = std::sqrt(dimension_);
  const double factor = Power(2, 0.5 / root);
  for (std::size_t k = 0; k < seen_.size(); ++k) {
    const Seen& seen = seen_[k];
    Weights& weights = weights_[k];
    weights.multiplier =
        std::clamp(weights.multiplier + weights.penalty * seen.mean / kMultiplierDamping, 0.0,
                   kLargestMultiplier);
    weights.lean += kLeanRate * (seen.lean - weights.lean);
    if (!seen.active || (seen.spread == 0 && seen.mean <= 0)) continue;
    // No slope leads out of an infeasible choice, so only a larger penalty does.
    const double haste = has_jumps_ ? std::max(weights.lean, 1.0) : 1;
    // A penalty should shape the ranking, and keep the search from staying to one side.
    const bool weak =
        weights.penalty * seen.spread * seen.spread < kCurvatureShare * merit_spread_ / root ||
        std::abs(weights.lean) > 1;
    weights.penalty = std::clamp(weights.penalty * (weak ? Power(factor, haste) : 1 / factor),
                                 1 / kLargestPenalty, kLargestPenalty);
  }
  seen_.clear();
}

void Lagrangian::Forget() { weights_.assign(limits_.size(), {}); }

void Lagrangian::Save(CheckpointWriter& checkpoint) const {
  if (limits_.empty()) return;
  checkpoint.BeginSection(kLagrangianSection);
  checkpoint.WriteArray(std::span(weights_));
}

void Lagrangian::Load(CheckpointReader& checkpoint) {
  if (limits_.empty()) return;
  checkpoint.EnterSection(kLagrangianSection);
  checkpoint.ReadArray(std::span(weights_));
  const auto sound = [](const Weights& one) {
    return one.multiplier >= 0 && one.multiplier <= kLargestMultiplier && one.penalty >= 0 &&
           one.penalty <= kLargestPenalty && std::abs(one.lean) <= 2 * kMostLean;
  };
  checkpoint.Require(std::ranges::all_of(weights_, sound), "the weights of the constraints");
}

}  // namespace saltus::internal
