#include "tasks/src/table/table_model.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/src/errors.h"
#include "policies/src/networks/network_file.h"
#include "policies/src/networks/normalizer.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kPlainVersion = "1";
constexpr std::string_view kVersion = "2";  // With categories, or a fill.
constexpr const char* kFillTensor = "inputs.fill";
constexpr double kLargest = 2e30;

float Standardised(double value, double mean, double scale) {
  return static_cast<float>(std::clamp((value - mean) / scale, -kLargest, kLargest));
}

Categories ReadCategories(const SafetensorsReader& file) {
  try {
    return nlohmann::json::parse(file.Text("categories")).get<Categories>();
  } catch (const nlohmann::json::exception&) {
    file.Reject("its categories are not a list of names for each feature");
  }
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

void DescribeKeys(Metadata& metadata, const std::string& key, const std::vector<std::string>& keys,
                  const std::vector<std::string>& names) {
  if (keys != names) metadata[key] = JoinNames(keys);
}

std::vector<std::string> ReadKeys(const SafetensorsReader& file, const std::string& key,
                                  const std::vector<std::string>& names) {
  std::vector<std::string> keys = file.metadata().contains(key) ? ReadNames(file, key) : names;
  if (keys.size() != names.size()) file.Reject(fmt::format("its {} do not fit its names", key));
  return keys;
}

void TableModel::Save(const std::filesystem::path& path, std::span<const float> weights) const {
  const bool plain = !HasText(categories) && fill.empty();
  Metadata metadata = DescribeNetwork(network);
  metadata.insert({{"saltus_table", std::string(plain ? kPlainVersion : kVersion)},
                   {"features", JoinNames(features)},
                   {"target", target},
                   {"table_checksum", checksum}});
  ExactTensors exact = {{kNormalizerMean, mean}, {kNormalizerScale, scale}};
  if (classes.empty()) {
    exact.insert({{"target.mean", {target_mean}}, {"target.std", {target_scale}}});
  } else {
    metadata["classes"] = JoinNames(classes);
    DescribeKeys(metadata, "class_keys", class_keys, classes);
  }
  if (!plain) metadata["categories"] = nlohmann::json(categories).dump();
  if (!fill.empty()) exact[kFillTensor] = fill;
  WriteSafetensors(path, network.layout(), weights, metadata, exact);
}

TableModel TableModel::Load(SafetensorsReader& file) {
  if (!IsIn(file)) file.Reject("it holds no model of a table");
  const bool plain = file.Text("saltus_table") == kPlainVersion;
  if (!plain) file.RequireFormat("saltus_table", kVersion);
  Network network = ReadNetwork(file);
  const std::size_t inputs = network.observations();
  TableModel model{std::move(network),
                   ReadNames(file, "features"),
                   file.ReadExact(kNormalizerMean, inputs),
                   file.ReadExact(kNormalizerScale, inputs),
                   file.Text("target"),
                   {}};
  model.checksum = file.Text("table_checksum");
  model.categories = plain ? Categories(model.features.size()) : ReadCategories(file);
  if (file.entries().contains(kFillTensor)) model.fill = file.ReadExact(kFillTensor, inputs);
  if (model.network.actions().discrete()) {
    model.classes = ReadNames(file, "classes");
    model.class_keys = ReadKeys(file, "class_keys", model.classes);
  } else {
    model.target_mean = file.ReadExact("target.mean", 1)[0];
    model.target_scale = file.ReadExact("target.std", 1)[0];
  }
  if (model.categories.size() != model.features.size() ||
      InputOffsets(model.categories).back() != inputs ||
      std::max<std::size_t>(model.classes.size(), 1) != model.network.layers().back().outputs ||
      *std::min_element(model.scale.begin(), model.scale.end()) <= 0 ||
      std::abs(*std::max_element(model.mean.begin(), model.mean.end(), [](double a, double b) {
        return std::abs(a) < std::abs(b);
      })) > kLargest) {
    file.Reject("its names or its normaliser do not fit its network");
  }
  return model;
}

void TableModel::FillGaps(const Table& table, std::span<double> inputs) const {
  for (std::size_t i = 0; table.gaps > 0 && i < inputs.size(); ++i) {
    if (std::isnan(inputs[i])) inputs[i] = FillOf(i);
  }
}

Rows TableModel::Prepare(const Table& table, std::span<const std::uint32_t> indices) const {
  Rows rows(indices.size(), network.observations());
  InputReader inputs(table);
  for (std::size_t row = 0; row < indices.size(); ++row) {
    const std::span<double> values = inputs.Read(indices[row]);
    FillGaps(table, values);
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
