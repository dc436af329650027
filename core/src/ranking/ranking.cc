#include "core/src/ranking/ranking.h"

#include <algorithm>

#include "core/src/ranking/statistics.h"
#include "proto/src/validate.h"

namespace saltus::internal {

Ranking::Ranking(const pb::Config& config) : sign_(GoalSign(config)) {}

Ranking::Summary Ranking::Rank(const Outcomes& outcomes, std::span<Scored> merits) {
  Summary summary;
  succeeded_.clear();
  for (std::size_t row = 0; row < merits.size(); ++row) {
    const double merit = outcomes.failed(row) ? kNoValue : sign_ * outcomes.fitness(row);
    merits[row].fitness = merit;
    if (std::isnan(merit)) continue;
    succeeded_.push_back(merit);
    if (!summary.best || merit > merits[*summary.best].fitness) summary.best = row;
  }
  summary.failures = merits.size() - succeeded_.size();
  if (!summary.best) return summary;
  summary.mean = sign_ * Mean(succeeded_);
  summary.flat =
      merits.size() > 1 &&
      std::ranges::count(succeeded_, merits[*summary.best].fitness) == std::ssize(merits);
  return summary;
}

}  // namespace saltus::internal
