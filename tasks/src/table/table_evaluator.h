#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "run/src/problems/evaluator.h"
#include "tasks/src/table/scorer.h"

namespace saltus::internal {

// Scores candidates on the current batch of a table's rows.
class TableEvaluator final : public Evaluator {
 public:
  TableEvaluator(const pb::Config& search, Scorer::Metric metric, const TableModel& model,
                 const Batches& batches);

  std::size_t block_size() const override { return block_size_; }
  double Bytes() const override;
  void Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) override;
  // The metric of one set of weights, between generations.
  double Test(std::span<const float> weights, const Rows& rows) {
    return WorkerAt(0).scorer.Score(weights, rows);
  }

 private:
  struct Worker {
    Scorer scorer;
    AlignedArray<float> candidates;
  };

  Worker& WorkerAt(int index);

  const TableModel& model_;
  Scorer::Metric metric_;
  const Batches& batches_;
  std::optional<LowRankNoise> low_rank_;
  std::size_t member_size_;  // A candidate's values, or its factors.
  std::size_t block_size_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_
