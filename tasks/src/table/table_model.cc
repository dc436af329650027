#include "tasks/src/table/table_model.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/src/errors.h"
#include "policies/src/networks/network_file.h"
#include "policies/src/networks/normalizer.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kVersion = "1";
constexpr double kLargest = 2e30;

float Standardised(double value, double mean, double scale) {
  return static_cast<float>(std::clamp((value - mean) / scale, -kLargest, kLargest));
}

}  // namespace

std::string JoinNames(const std::vector<std::string>& names) {
  return nlohmann::json(names).dump();
}

std::vector<std::string> ReadNames(const SafetensorsReader& file, const std::string& key) {
  try {
    return nlohmann::json::parse(file.Text(key));
  } catch (const nlohmann::json::exception&) {
    file.Reject(fmt::format("its {} are not a list of names", key));
  }
}

void TableModel::Save(const std::filesystem::path& path, std::span<const float> weights) const {
  Metadata metadata = DescribeNetwork(network);
  metadata.insert({{"saltus_table", std::string(kVersion)},
                   {"features", JoinNames(features)},
                   {"target", target},
                   {"table_checksum", checksum}});
  ExactTensors exact = {{kNormalizerMean, mean}, {kNormalizerScale, scale}};
  if (classes.empty()) {
    exact.insert({{"target.mean", {target_mean}}, {"target.std", {target_scale}}});
  } else {
    metadata["classes"] = JoinNames(classes);
  }
  WriteSafetensors(path, network.layout(), weights, metadata, exact);
}

TableModel TableModel::Load(SafetensorsReader& file) {
  if (!IsIn(file)) file.Reject("it holds no model of a table");
  file.RequireFormat("saltus_table", kVersion);
  Network network = ReadNetwork(file);
  const std::size_t inputs = network.observations();
  TableModel model{std::move(network),
                   ReadNames(file, "features"),
                   file.ReadExact(kNormalizerMean, inputs),
                   file.ReadExact(kNormalizerScale, inputs),
                   file.Text("target"),
                   {}};
  model.checksum = file.Text("table_checksum");
  if (model.network.actions().discrete()) {
    model.classes = ReadNames(file, "classes");
  } else {
    model.target_mean = file.ReadExact("target.mean", 1)[0];
    model.target_scale = file.ReadExact("target.std", 1)[0];
  }
  if (model.features.size() != inputs ||
      std::max<std::size_t>(model.classes.size(), 1) != model.network.layers().back().outputs ||
      *std::min_element(model.scale.begin(), model.scale.end()) <= 0 ||
      std::abs(*std::max_element(model.mean.begin(), model.mean.end(), [](double a, double b) {
        return std::abs(a) < std::abs(b);
      })) > kLargest) {
    file.Reject("its names or its normaliser do not fit its network");
  }
  return model;
}

Rows TableModel::Prepare(const Table& table, std::span<const std::uint32_t> indices) const {
  Rows rows(indices.size(), features.size());
  std::vector<double> values(features.size());
  for (std::size_t row = 0; row < indices.size(); ++row) {
    table.Row(indices[row], values);
    for (std::size_t i = 0; i < values.size(); ++i)
      rows.at(row, i) = Standardised(values[i], mean[i], scale[i]);
    float& own = rows.at(row, values.size());
    if (!table.numbers.empty())
      own = Standardised(table.numbers[indices[row]], target_mean, target_scale);
    if (!table.classes.rows().empty()) own = static_cast<float>(table.classes.of_row(indices[row]));
  }
  return rows;
}

}  // namespace saltus::internal
