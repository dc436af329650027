#ifndef SALTUS_TASKS_SRC_TABLE_DATASET_H_
#define SALTUS_TASKS_SRC_TABLE_DATASET_H_

#include <string>
#include <vector>

#include "proto/src/settings.h"
#include "tasks/src/table/table_model.h"

namespace saltus::internal {

// A config's table, ready to train on: shuffled, split, standardised and dealt.
struct Dataset {
  struct Shard {
    Rows training;
    Rows held_out;
  };

  // `settings` is complete.
  static Dataset Load(const Settings& settings);

  const Rows& TestRows(std::size_t shard) const {
    return holds_out ? shards[shard].held_out : shards[shard].training;
  }
  double Bytes() const;

  TableModel model;
  std::vector<Shard> shards;  // One for each client, or just one.
  // If rows are dealt by a column, its value for each client.
  std::vector<std::string> clients;
  std::vector<std::string> client_keys;  // See Labels::keys.
  bool holds_out;
  std::uint32_t checksum;
  std::vector<std::string> notices;
};

DecimalMark DecimalMarkOf(const pb::DatasetConfig& config);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_DATASET_H_
