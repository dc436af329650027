#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/src/evaluators/evaluator.h"
#include "tasks/src/table/scorer.h"

namespace saltus::internal {

// Scores candidates on a table's rows. All members of a generation get the same batch.
class TableEvaluator final : public TestingEvaluator {
 public:
  // With no `test` rows, a test gives no score.
  TableEvaluator(const pb::Config& search, const pb::DatasetConfig& config, const TableModel& model,
                 const Rows& training, const Rows* test);

  static double Bytes(const pb::Config& search, const Network& network);

  std::size_t block_size() const override { return block_size_; }
  void BeforeScoring(const Search& search) override;
  void Score(const Search& search, int worker, std::size_t first,
             std::span<Outcome> outcomes) override;
  TestScore TestMean(const Search& search) override;

 private:
  struct Worker {
    Scorer scorer;
    AlignedArray<float> candidates;
  };

  Worker& WorkerAt(int index);

  const TableModel& model_;
  Scorer::Metric metric_;
  Batches batches_;
  const Rows* test_;
  std::optional<LowRankNoise> low_rank_;
  std::size_t member_size_;  // A candidate's values, or its factors.
  std::size_t block_size_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_EVALUATOR_H_
