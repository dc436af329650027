#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_PROBLEM_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_PROBLEM_H_

#include <cmath>
#include <functional>
#include <utility>

#include "run/src/folder/run_folder.h"
#include "run/src/problems/problem.h"
#include "tasks/src/table/dataset.h"
#include "tasks/src/table/table_evaluator.h"

namespace saltus::internal {

// A model for one shard of a table. All members of a generation get the same batch.
class TableProblem final : public Problem {
 public:
  // `search` is the run's config, or a client's. In a federation, `table` has no test_every.
  TableProblem(const pb::Config& search, const pb::DatasetConfig& table, const Dataset& dataset,
               std::size_t shard, std::function<Point()> start)
      : Problem({.layout = dataset.model.network.layout(),
                 .start = std::move(start),
                 .checksum = dataset.checksum,
                 .test_every = table.test_every(),
                 .start_is_final = true}),
        seed_(search.seed()),
        model_(dataset.model),
        test_rows_(dataset.TestRows(shard)),
        batches_(dataset.shards[shard].training, table.batch_size()),
        evaluator_(search, table.metric(), model_, batches_) {}

  Evaluator& evaluator() override { return evaluator_; }
  void Prepare(std::int64_t generation) override { batches_.Draw(seed_, generation); }

  TestScore Test(std::span<const float> mean) override {
    const double score = evaluator_.Test(mean, test_rows_);
    return {.mean = std::isfinite(score) ? score : kNoValue};
  }

  void Write(const std::filesystem::path& folder, const Standing& standing) const override {
    model_.Save(folder / kWeightsFile, std::get<std::span<const float>>(standing.mean));
    model_.Save(folder / kBestFile, std::get<std::span<const float>>(standing.best));
  }

 private:
  std::uint64_t seed_;
  const TableModel& model_;
  const Rows& test_rows_;
  Batches batches_;
  TableEvaluator evaluator_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_PROBLEM_H_
