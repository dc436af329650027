#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_CLIENT_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_CLIENT_H_

#include "saltus/federate.h"
#include "tasks/src/table/dataset.h"

namespace saltus::internal {

// One shard of a table. It trains by the config's strategy if there is one, and otherwise by exact
// gradients.
class TableClient final : public Client {
 public:
  // `config` is complete. It and the dataset outlive the client.
  TableClient(const pb::Config& config, const Dataset& dataset, std::size_t shard);

  // The memory that training takes on one thread. Refuses settings that no client could use.
  static double Check(const Settings& settings, const Dataset& dataset,
                      std::span<const float> start);

  std::int64_t Samples() const override { return static_cast<std::int64_t>(rows_.size()); }
  Answer Train(std::span<const float> weights, const Round& round) override;
  ClientScore Test(std::span<const float> weights) override;

 private:
  Answer Evolve(std::span<const float> weights, const Round& round) const;
  Answer Descend(std::span<const float> weights, const Round& round) const;
  bool SendsGradients() const;

  const pb::Config& config_;
  const Dataset& dataset_;
  std::size_t shard_;
  const TableModel& model_;
  const Rows& rows_;
  const Rows& test_rows_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_CLIENT_H_
