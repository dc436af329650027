#include "core/src/strategies/pareto/climber.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

namespace saltus::internal {

Climber::Climber(Role role, const Emitter::Options& options, std::size_t objectives,
                 const Space& space, std::span<const double> start, const Parents& parents)
    : role_(role),
      width_(objectives),
      first_sigma_(options.sigma),
      space_(space),
      start_(start),
      parents_(parents),
      emitter_(options, space, start) {
  aim_.weights.fill(1);
}

double Climber::CostOf(const Costs& costs) const {
  double sum = 0;
  for (std::size_t j = 0; j < width_; ++j) {
    const double excess = std::clamp((costs[j] - aim_.anchor[j]) / aim_.scales[j], -1e100, 1e100);
    sum += excess * (aim_.weights[j] + aim_.penalty * std::max(excess, 0.0));
  }
  return sum;
}

// Whether more steps would gain little: beside the front's extent, or beside how far it lags.
bool Climber::IsSpent(std::span<const Judged> ranked) const {
  constexpr std::int64_t kFewestUpdates = 5;
  constexpr double kPrecision = 1e-4;
  const Judged& middle = ranked[ranked.size() / 2];
  if (updates_ < kFewestUpdates) return false;
  if (middle.violation > 0)
    return middle.violation - ranked[0].violation < kPrecision * ranked[0].violation;
  double extent = 0;
  for (std::size_t j = 0; j < width_; ++j)
    extent += aim_.weights[j] * parents_.scales()[j] / aim_.scales[j];
  double lag = 0;
  for (std::size_t i = 0; i < parents_.size(); ++i) {
    if (parents_[i].violation == 0)
      lag = std::max(lag, -ranked[0].value - CostOf(parents_[i].costs));
  }
  const double spread = ranked[0].value - middle.value;
  const double patience = role_ == Role::kRefiner ? 0.1 : 0.01;
  return spread <= std::max(kPrecision * extent, patience * lag);
}

void Climber::BeginAttempt(Dice& dice, std::int64_t generation) {
  ++attempt_;
  updates_ = 0;
  aim_ = {};
  if (role_ == Role::kScout || parents_.size() == 0 || parents_.all_infeasible()) {
    for (std::size_t j = 0; j < width_; ++j)
      aim_.weights[j] = 1e-3 + IntegerPower(dice.Uniform(), 3);
    std::vector<double> mean(start_.begin(), start_.end());
    space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
      if (axis.bounded()) mean[i] = axis.low() + 0.1 + 0.8 * dice.Uniform();
    });
    return emitter_.Restart(mean, first_sigma_, generation);
  }
  const bool to_an_end = std::cmp_less_equal(attempt_, width_) || dice.Chance(1.0 / 3);
  aim_.weights.fill(to_an_end ? 1e-3 : 1);
  if (to_an_end) aim_.weights[attempt_ % width_] = 1;
  const Parent& anchor = to_an_end ? parents_.BestFor(aim_.weights) : parents_.Pick(dice);
  aim_.anchor = anchor.costs;
  aim_.scales = parents_.scales();
  aim_.penalty = to_an_end ? 0 : 50;
  std::vector<double> step = parents_.Near(anchor, 3, dice).places;
  for (std::size_t i = 0; i < step.size(); ++i) step[i] -= anchor.places[i];
  const double sigma = 0.3 * emitter_.SigmaOfStep(std::move(step));
  const std::vector<double> mean = space_.CoordinatesAt(anchor.places);
  if (sigma > 0 && std::isfinite(sigma)) return emitter_.MoveTo(mean, sigma);
  emitter_.Restart(mean, std::ldexp(first_sigma_, -static_cast<int>(dice.Below(8))), generation);
}

void Climber::Learn(std::span<const Result> results, Dice& dice, std::int64_t generation) {
  if (results.size() < 2) return;
  if (aim_.scales[0] == 0 && parents_.size() > 0) {
    aim_.anchor = parents_.BestFor(aim_.weights).costs;
    aim_.scales = parents_.scales();
  }
  std::vector<Judged> judged;
  judged.reserve(results.size());
  for (const Result& one : results)
    judged.push_back(
        {one.violation, std::isinf(one.violation) ? 0 : -CostOf(one.costs), one.member});
  const std::vector<Ranked> ranking = RankFeasibleFirst(judged);
  ++updates_;
  if (ranking.empty() || IsSpent(judged)) return BeginAttempt(dice, generation);
  if (emitter_.Learn(ranking)) return;
  // Its covariance has reached the limits of doubles.
  emitter_.Restart(start_, first_sigma_, generation);
  BeginAttempt(dice, generation);
}

void Climber::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteCounts({attempt_, updates_});
  checkpoint.WriteArray(std::span(&aim_, 1));
  emitter_.Save(checkpoint);
}

void Climber::Load(CheckpointReader& checkpoint) {
  std::tie(attempt_, updates_) = std::tuple_cat(checkpoint.ReadCounts<2>());
  checkpoint.ReadArray(std::span(&aim_, 1));
  bool sound = std::isfinite(aim_.penalty);
  for (std::size_t j = 0; j < width_; ++j) {
    sound &= std::abs(aim_.weights[j]) <= 2 && std::abs(aim_.anchor[j]) <= kLargestCost &&
             std::isfinite(aim_.scales[j]) && (aim_.scales[j] > 0 || aim_.scales[0] == 0);
  }
  checkpoint.Require(sound, "the aim of a climber");
  emitter_.Load(checkpoint);
}

}  // namespace saltus::internal
