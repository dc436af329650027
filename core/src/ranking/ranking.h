#ifndef SALTUS_CORE_SRC_RANKING_RANKING_H_
#define SALTUS_CORE_SRC_RANKING_RANKING_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/src/ranking/lagrangian.h"
#include "core/src/ranking/outcomes.h"
#include "core/src/ranking/requirements.h"
#include "core/src/ranking/statistics.h"
#include "core/src/strategies/strategy.h"
#include "proto/src/validate.h"
#include "saltus/report.h"

namespace saltus::internal {

// Turns outcomes into one merit for each ticket, which is all that a strategy sees of them. A merit
// is the fitness, negated if that is minimised, less the penalties of any constraints. It is a
// value and not a rank, which ars and the stop rules of cma_es rely on.
class Ranking {
 public:
  struct Summary {
    std::size_t failures = 0;
    std::optional<std::size_t> best{};  // The first row that is the best answer, unless all failed.
    double mean = kNoValue;             // The fitness of the rows that did not fail.
    bool flat = false;  // There are several rows, and the search cannot tell them apart.
  };

  // The last two are as for a Lagrangian.
  Ranking(const pb::Config& config, std::size_t dimension, bool has_jumps)
      : columns_{.objectives = ObjectiveCount(config),
                 .constraints = static_cast<std::size_t>(config.constraint_size()),
                 .descriptors = static_cast<std::size_t>(config.descriptor_size())},
        sign_(GoalSign(config)),
        requirements_(config),
        lagrangian_(requirements_.limits(), dimension, has_jumps) {}

  // The outputs that it needs of each evaluation.
  const OutcomeColumns& columns() const { return columns_; }

  // Gives merits[i] the merit of row i.
  Summary Rank(const Outcomes& outcomes, std::span<Scored> merits) {
    Summary summary = Survey(outcomes, merits);
    if (!summary.best) return summary;
    if (constrained()) lagrangian_.Penalize(outcomes, merits);
    const double first = merits[0].fitness;
    summary.flat = merits.size() > 1 && std::ranges::all_of(merits, [&](const Scored& merit) {
                     return merit.fitness == first;
                   });
    const bool collects = columns_.objectives > 1 || columns_.descriptors > 0;
    for (std::size_t row = 1; collects && summary.flat && row < merits.size(); ++row)
      summary.flat = std::ranges::equal(outcomes.outputs(row), outcomes.outputs(0));
    return summary;
  }

  // The same without the penalties, for outcomes that no strategy is to learn from as they are.
  Summary Survey(const Outcomes& outcomes, std::span<Scored> merits) {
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
    if (constrained()) summary.best = BestRow(outcomes);
    return summary;
  }

  // The first row that is the best answer, unless all failed.
  std::optional<std::size_t> BestRow(const Outcomes& outcomes) const {
    std::optional<std::size_t> best;
    Quality best_quality;
    for (std::size_t row = 0; row < outcomes.size(); ++row) {
      const Quality quality = requirements_.QualityOf(outcomes.outputs(row));
      if (outcomes.failed(row) || !requirements_.Better(quality, best_quality)) continue;
      best = row;
      best_quality = quality;
    }
    return best;
  }

  bool constrained() const { return columns_.constraints > 0; }
  const Requirements& requirements() const { return requirements_; }
  Lagrangian& lagrangian() { return lagrangian_; }
  const Lagrangian& lagrangian() const { return lagrangian_; }

 private:
  OutcomeColumns columns_;
  double sign_;
  Requirements requirements_;
  Lagrangian lagrangian_;
  std::vector<double> succeeded_;  // Scratch.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_RANKING_H_
