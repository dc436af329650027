#include "core/src/guides/noisy/disagreement.h"

#include <algorithm>
#include <cmath>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

// In proportion to the weight that CMA-ES gives to a signed rank.
double WeightOfRank(double rank) { return rank > 0 ? -Log(1 - rank) : 0; }

}  // namespace

void Disagreement::Slope::Add(double term) {
  sum += term;
  squares += term * term;
}

// Dividing by the terms' own size keeps one huge result from counting as more than one error.
double Disagreement::Slope::InStandardErrors() const {
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

Disagreement::Disagreement(const Space& space, Steerable& strategy)
    : space_(space), strategy_(strategy), slopes_(space.searched().size()) {}

void Disagreement::Add(std::span<const NoisyAnswer::Member> members) {
  const auto mean = std::get<std::span<const double>>(strategy_.MeanAt(0));
  // Unordered choices have no direction, but only the likeliest and the others.
  const auto position = [&](const NoisyAnswer::Member& one, std::size_t i) {
    return i < space_.axes() ? one.places[i] : static_cast<double>(one.places[i] == mean[i]);
  };
  const auto count = static_cast<double>(members.size());
  std::vector<double> centre(slopes_.size());
  double usual_merit = 0;
  double usual_weight = 0;
  for (const NoisyAnswer::Member& one : members) {
    for (std::size_t i = 0; i < centre.size(); ++i) centre[i] += position(one, i) / count;
    usual_merit += one.merit / count;
    usual_weight += WeightOfRank(one.rank) / count;
  }
  std::vector<double> step(centre.size());
  for (const NoisyAnswer::Member& one : members) {
    for (std::size_t i = 0; i < step.size(); ++i) step[i] = position(one, i) - centre[i];
    if (space_.axes() > 0) strategy_.Whiten(step);
    const double weight = WeightOfRank(one.rank) - usual_weight;
    for (std::size_t i = 0; i < step.size(); ++i) {
      slopes_[i].of_merits.Add((one.merit - usual_merit) * step[i]);
      slopes_[i].of_ranks.Add(weight * step[i]);
    }
  }
}

bool Disagreement::Found() const {
  // Where the two agree, the ranks show a slope more than two thirds as clearly as the merits do.
  constexpr double kAllowance = 1.5;
  // A false alarm costs only a little precision, so the bar is low.
  const double beyond_chance = 1.5 + std::sqrt(Log(static_cast<double>(slopes_.size())) / 2);
  return std::ranges::any_of(slopes_, [&](const Slopes& one) {
    const double of_merits = one.of_merits.InStandardErrors();
    const double agreeing = (of_merits < 0 ? -1 : 1) * one.of_ranks.InStandardErrors();
    return std::abs(of_merits) - kAllowance * std::max(agreeing, 0.0) > beyond_chance;
  });
}

void Disagreement::Forget() { std::ranges::fill(slopes_, Slopes()); }

void Disagreement::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(slopes_));
}

void Disagreement::Load(CheckpointReader& checkpoint) { checkpoint.ReadArray(std::span(slopes_)); }

}  // namespace saltus::internal
