#ifndef SALTUS_CORE_SRC_RANKING_RANKING_H_
#define SALTUS_CORE_SRC_RANKING_RANKING_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/src/ranking/outcomes.h"
#include "core/src/ranking/statistics.h"
#include "core/src/strategies/strategy.h"
#include "proto/src/validate.h"
#include "saltus/report.h"

namespace saltus::internal {

// Turns outcomes into one merit for each ticket, which is all that a strategy sees of them. A merit
// is the fitness, negated if that is minimised. It is a value and not a rank, which ars and the
// stop rules of cma_es rely on.
class Ranking {
 public:
  struct Summary {
    std::size_t failures = 0;
    std::optional<std::size_t> best{};  // The first row with the highest merit, unless all failed.
    double mean = kNoValue;             // The fitness of the rows that did not fail.
    bool flat = false;                  // There are several rows, and all have one merit.
  };

  explicit Ranking(const pb::Config& config) : sign_(GoalSign(config)) {}

  // The outputs that it needs of each evaluation.
  const OutcomeColumns& columns() const { return columns_; }

  // Gives merits[i] the merit of row i.
  Summary Rank(const Outcomes& outcomes, std::span<Scored> merits) {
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

  // Whether `fitness` is better than `best`, which may be NaN.
  bool Improves(double fitness, double best) const { return !(sign_ * best >= sign_ * fitness); }

 private:
  OutcomeColumns columns_{.objectives = 1};
  double sign_;
  std::vector<double> succeeded_;  // Scratch.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_RANKING_H_
