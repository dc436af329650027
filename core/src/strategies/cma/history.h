#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_HISTORY_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_HISTORY_H_

#include <cstddef>
#include <vector>

#include "proto/src/checkpoint.h"

namespace saltus::internal {

// The best and the median fitness of each generation of one run of CMA-ES, and the criteria on
// them.
class FitnessHistory {
 public:
  // Forgets all. The criteria look back over some multiple of dimension / population generations.
  void Restart(std::size_t dimension, std::size_t population);
  void Add(double best, double median);

  // Whether the recent best values and the last median differ by less than `tolerance`.
  bool Within(double tolerance) const;
  // Whether the recent best values are all the same.
  bool Equal() const;
  // Whether neither series has improved over the last fifth of the run.
  // Merits that `drift`, as penalties make them, stagnate if they neither move nor draw together.
  bool Stagnates(bool drift) const;
  // Whether the medians have long had no trend, while the gap to the best has not closed.
  bool LooksLikeNoise() const;

  void Describe(pb::CmaRecord& record) const;
  void Save(CheckpointWriter& checkpoint) const;
  // Follows a Restart.
  void Load(const pb::CmaRecord& record, CheckpointReader& checkpoint);

 private:
  std::size_t recent_ = 0;
  std::size_t added_ = 0;
  // Of the latest generations.
  std::vector<double> bests_;
  std::vector<double> medians_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_HISTORY_H_
