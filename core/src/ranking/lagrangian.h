#ifndef SALTUS_CORE_SRC_RANKING_LAGRANGIAN_H_
#define SALTUS_CORE_SRC_RANKING_LAGRANGIAN_H_

#include <span>
#include <vector>

#include "core/src/ranking/outcomes.h"
#include "core/src/ranking/requirements.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// An augmented Lagrangian that sets its weights from each generation's own spread, so the outputs
// may have any units. docs/outputs.md gives the rules.
class Lagrangian {
 public:
  // A search over integers or choices `has_jumps`: some of its candidates always lie far from the
  // others. Medians then take the place of means.
  Lagrangian(std::vector<Limit> limits, std::size_t dimension, bool has_jumps);

  // Subtracts the penalties from the merits of the rows that have not failed. There is at least
  // one.
  void Penalize(const Outcomes& outcomes, std::span<Scored> merits);
  // Moves the weights by the generation that Penalize saw, if it saw one since the last call.
  void Adapt();
  void Forget();

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  struct Weights {
    double multiplier = 0;
    double penalty = 0;  // 0 until the limit is first broken.
    double lean = 0;     // The recent mean excess, in standard deviations.
  };
  // Of one limit in the last generation.
  struct Seen {
    double mean = 0;
    double spread = 0;
    double lean = 0;
    bool active = false;
  };

  std::vector<Limit> limits_;
  double dimension_;
  bool has_jumps_;
  std::vector<Weights> weights_;
  std::vector<Seen> seen_;
  double merit_spread_ = 0;
  // Scratch, for the rows that have not failed.
  std::vector<std::size_t> rows_;
  std::vector<double> merits_;
  std::vector<double> excesses_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_LAGRANGIAN_H_
