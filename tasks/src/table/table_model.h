#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_

#include <filesystem>
#include <string>
#include <vector>

#include "core/src/weights/safetensors.h"
#include "policies/src/networks/network.h"
#include "tasks/src/table/rows.h"
#include "tasks/src/table/table.h"

namespace saltus::internal {

// All of a table's model but its weights: how a row becomes inputs, and outputs a prediction.
// docs/files.md describes the file.
struct TableModel {
  static bool IsIn(const SafetensorsReader& file) {
    return file.metadata().contains("saltus_table");
  }
  static TableModel Load(SafetensorsReader& file);
  void Save(const std::filesystem::path& path, std::span<const float> weights) const;

  // The table's rows with these indices, standardised, and with their targets if it has them.
  Rows Prepare(const Table& table, std::span<const std::uint32_t> indices) const;

  Network network;
  std::vector<std::string> features;
  std::vector<double> mean;
  std::vector<double> scale;
  std::string target;
  std::vector<std::string> classes;  // Empty if the target is a number.
  double target_mean = 0;
  double target_scale = 1;
  std::string checksum{};  // Of the table that it was made for.
};

// Names as one value of a file's metadata, and back.
std::string JoinNames(const std::vector<std::string>& names);
std::vector<std::string> ReadNames(const SafetensorsReader& file, const std::string& key);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_
