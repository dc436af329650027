// What a Search does differently if it has a guide.

#include <algorithm>
#include <cmath>

#include "core/src/engine/search.h"

namespace saltus::internal {
namespace {

// Whether a quarter of the values next to the median are all but equal, beside the spread of all.
bool HasOutliers(std::vector<double> values, double spread) {
  constexpr std::size_t kFewestForQuartiles = 20;
  constexpr double kFarWider = 30;
  if (values.size() < kFewestForQuartiles) return false;
  // The ranks of wins and losses hide nothing.
  if (std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; }))
    return false;
  std::ranges::sort(values);
  const auto quartile = [&](std::size_t k) { return values[values.size() * k / 4]; };
  return spread > kFarWider * std::min(quartile(2) - quartile(1), quartile(3) - quartile(2));
}

}  // namespace

Ending Search::FollowGuide() {
  const bool estimated = guide_->outlook().estimates;
  Count(ranking_.Survey(told_, merits_));
  const auto teach = [&](const Outcomes& outcomes, std::span<Scored> merits) {
    return Teach(ranking_.Rank(outcomes, merits), outcomes, merits);
  };
  const Ending ending = guide_->Advance({generation(), merits_, told_, ranking_, teach});
  if (MoveToToldBest()) guide_->FollowMean(ranking_, generation() + 1);
  if (noisy_) KeepMeanAsBest(estimated);
  return estimated ? ledger_.own_ending() : ending;
}

void Search::KeepMeanAsBest(bool estimated) {
  std::vector<Trial> trials;
  std::vector<double> values;
  for (std::size_t row = 0; row < told_.size(); ++row) {
    if (told_.failed(row)) continue;
    values.push_back(told_.fitness(row));
    trials.push_back(Trial::Of(told_.outputs(row)));
    if (!extras_.empty()) trials.back().extras = extras_[merits_[row].ticket.member];
  }
  Report& report = ledger_.report();
  report.standard_error = kNoValue;
  saw_outliers_ = false;
  if (trials.empty()) return;
  if (estimated && values.size() > 1) {
    const double spread = StandardDeviation(values);
    report.standard_error = spread / std::sqrt(static_cast<double>(values.size() - 1));
    saw_outliers_ = HasOutliers(std::move(values), spread);
  }
  Trial mean = MeanOf(trials);
  const Quality quality = ranking_.requirements().QualityOf(mean);
  KeepAsBest(quality, std::move(mean));
  CopyMean(best_.writable());
}

void Search::Plan() {
  if (!guide_) return;
  if (results_.waiting() == 0) {
    ledger_.Expect(0, {});
    guide_->Plan(report(), ledger_.issued());
    results_.Reopen(population());
  }
  ledger_.Expect(static_cast<std::int64_t>(population()) * config().repeats(), guide_->outlook());
}

}  // namespace saltus::internal
