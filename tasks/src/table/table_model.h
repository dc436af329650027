#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_

#include <filesystem>
#include <string>
#include <vector>

#include "core/src/weights/safetensors.h"
#include "policies/src/networks/network.h"
#include "tasks/src/table/inputs.h"
#include "tasks/src/table/rows.h"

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
  // The table has the model's categories.
  Rows Prepare(const Table& table, std::span<const std::uint32_t> indices) const;
  // What an input is when its feature is missing: its mean over the training rows.
  double FillOf(std::size_t input) const { return fill.empty() ? mean[input] : fill[input]; }
  void FillGaps(const Table& table, std::span<double> inputs) const;

  Network network;
  std::vector<std::string> features;
  std::vector<double> mean;  // Of each input, as are scale and fill.
  std::vector<double> scale;
  std::string target;
  std::vector<std::string> classes;  // Empty if the target is a number.
  double target_mean = 0;
  double target_scale = 1;
  std::string checksum{};                 // Of the table that it was made for.
  std::vector<std::string> class_keys{};  // See Labels::keys.
  Categories categories{};
  std::vector<double> fill{};  // Only without a normaliser, and if the table needed it.
};

// Names as one value of a file's metadata, and back.
std::string JoinNames(const std::vector<std::string>& names);
std::vector<std::string> ReadNames(const SafetensorsReader& file, const std::string& key);

// The keys of labels, which are stored only if they differ from the names. In the files of release
// 1 they never do.
void DescribeKeys(Metadata& metadata, const std::string& key, const std::vector<std::string>& keys,
                  const std::vector<std::string>& names);
std::vector<std::string> ReadKeys(const SafetensorsReader& file, const std::string& key,
                                  const std::vector<std::string>& names);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_MODEL_H_
