#include "tasks/src/table/dataset.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "core/src/noise/choice.h"
#include "saltus/moments.h"

namespace saltus::internal {
namespace {

using Indices = std::vector<std::uint32_t>;

TableRequest RequestOf(const Settings& settings) {
  const pb::DatasetConfig& config = settings.message.task().dataset();
  if (!config.has_path()) settings.Reject("task.dataset", "", "needs the path of a CSV file");
  return {.path = config.path(),
          .kind = config.metric() == pb::DatasetConfig::MSE ? TableRequest::Target::kNumbers
                                                            : TableRequest::Target::kClasses,
          .target = config.target(),
          .client = settings.message.federation().client_column(),
          .ignore = {config.ignore().begin(), config.ignore().end()},
          .mark = DecimalMarkOf(config)};
}

void RequireClasses(const Settings& settings, const Table& table) {
  const std::size_t classes = table.classes.names().size();
  const std::string& metric =
      pb::DatasetConfig::Metric_Name(settings.message.task().dataset().metric());
  if (classes == 1) {
    settings.Reject("task.dataset.metric", metric,
                    fmt::format("needs two classes, but the target {} is {} in every row",
                                Quoted(table.target), Quoted(table.classes.names()[0])));
  }
  if (classes > kFewLabels && classes > table.size / 2) {
    settings.Reject("task.dataset.metric", metric,
                    fmt::format("is for classes, but the target {} has {} values in {} rows; to "
                                "predict a number, use MSE",
                                Quoted(table.target), classes, table.size));
  }
}

std::size_t HeldOutRows(const Settings& settings, std::size_t rows) {
  const double fraction = settings.message.task().dataset().test_fraction();
  if (fraction == 0) return 0;
  const std::size_t held =
      std::max<std::size_t>(std::llround(fraction * static_cast<double>(rows)), 1);
  if (held >= rows) {
    settings.Reject("task.dataset.test_fraction", fmt::to_string(fraction),
                    fmt::format("leaves none of the {} rows to train on", rows));
  }
  return held;
}

// A feature without a value has no mean to stand in for the missing ones.
void RequireValues(const pb::DatasetConfig& config, const Table& table,
                   std::span<const std::uint32_t> training) {
  for (std::size_t i = 0; table.gaps > 0 && i < table.features.size(); ++i) {
    const auto missing = [&](std::uint32_t row) { return std::isnan(table.at(row, i)); };
    if (std::all_of(training.begin(), training.end(), missing)) {
      Refuse(
          "{}: the column {} has no value in any training row; to leave it out, list it in "
          "task.dataset.ignore",
          config.path(), Quoted(table.features[i]));
    }
  }
}

void RequireRoomForCategories(const pb::DatasetConfig& config, const Table& table) {
  // The names go into the header of the model's file.
  constexpr std::size_t kLongestCategories = std::size_t{4} << 20;
  constexpr std::string_view kAdvice = "list columns of text in task.dataset.ignore";
  if (!HasText(table.categories)) return;
  const std::size_t inputs = InputOffsets(table.categories).back();
  if (inputs > kMostTableInputs) {
    Refuse("{}: its features and categories make {} inputs, and may make {}; {}", config.path(),
           inputs, kMostTableInputs, kAdvice);
  }
  std::size_t bytes = 0;
  for (const std::vector<std::string>& names : table.categories) bytes += JoinNames(names).size();
  if (bytes > kLongestCategories)
    Refuse("{}: the names of its categories take over 4 MiB; {}", config.path(), kAdvice);
  RequireMemory(static_cast<double>(table.size * (inputs + 1) * sizeof(float)),
                fmt::format("the table {} with {} inputs", config.path(), inputs), kAdvice);
}

// Of each input, over the rows that have it.
std::vector<double> MeansOfPresent(const Table& table, std::span<const std::uint32_t> rows) {
  InputReader inputs(table);
  std::vector<double> means(inputs.size());
  std::vector<double> counts(inputs.size());
  for (const std::uint32_t row : rows) {
    const std::span<const double> values = inputs.Read(row);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) means[i] += (values[i] - means[i]) / ++counts[i];
    }
  }
  return means;
}

TableModel FitModel(const pb::DatasetConfig& config, const Table& table,
                    std::span<const std::uint32_t> training) {
  InputReader reader(table);
  const std::size_t inputs = reader.size();
  const std::vector<std::string>& classes = table.classes.names();
  const ActionSpace outputs =
      classes.empty() ? Continuous(1, -INFINITY, INFINITY) : Discrete(std::ssize(classes));
  TableModel model{Network(static_cast<std::int64_t>(inputs), config.network(), outputs),
                   table.features,
                   std::vector<double>(inputs, 0),
                   std::vector<double>(inputs, 1),
                   table.target,
                   classes};
  model.class_keys = table.classes.keys();
  model.categories = table.categories;
  if (table.gaps > 0 || HasText(table.categories)) model.fill = MeansOfPresent(table, training);
  if (!config.network().normalize()) return model;
  Moments features;
  Moments target;
  for (const std::uint32_t row : training) {
    const std::span<double> values = reader.Read(row);
    model.FillGaps(table, values);
    features.Add(View<const double>(values.data(), values.size()));
    if (classes.empty()) target.Add(View<const double>(&table.numbers[row], 1));
  }
  model.fill.clear();  // The normaliser has the same means.
  model.mean = features.mean;
  model.scale = features.Scale();
  if (classes.empty()) {
    model.target_mean = target.mean[0];
    model.target_scale = target.Scale()[0];
  }
  return model;
}

std::size_t CountShards(const Settings& settings, const Table& table, std::size_t training_rows) {
  if (!settings.message.has_federation()) return 1;
  const std::size_t shards = table.clients.rows().empty() ? settings.message.federation().clients()
                                                          : table.clients.names().size();
  if (table.clients.rows().empty() && shards > training_rows) {
    settings.Reject("federation.clients", std::to_string(shards),
                    fmt::format("must be at most the {} training rows", training_rows));
  }
  // Each shard is padded to whole vectors.
  const std::size_t inputs = InputOffsets(table.categories).back();
  RequireMemory(static_cast<double>(shards * 2 * kMaxLanes * (inputs + 1) * sizeof(float)),
                fmt::format("a table on {} clients", shards), "use fewer clients");
  return shards;
}

std::vector<Indices> Deal(const Table& table, std::span<const std::uint32_t> rows,
                          std::size_t shards) {
  std::vector<Indices> dealt(shards);
  for (std::size_t i = 0; i < rows.size(); ++i)
    dealt[table.clients.rows().empty() ? i % shards : table.clients.of_row(rows[i])].push_back(
        rows[i]);
  return dealt;
}

}  // namespace

DecimalMark DecimalMarkOf(const pb::DatasetConfig& config) {
  if (!config.has_decimal()) return DecimalMark::kOpen;
  return config.decimal() == pb::DatasetConfig::COMMA ? DecimalMark::kComma : DecimalMark::kPoint;
}

Dataset Dataset::Load(const Settings& settings) {
  const pb::DatasetConfig& config = settings.message.task().dataset();
  Table table = ReadTable(RequestOf(settings));
  RequireClasses(settings, table);
  const Indices order =
      ChooseDistinct({settings.message.seed(), Purpose::kSplit}, Low(table.size), Low(table.size));
  const auto held_out = std::span(order).first(HeldOutRows(settings, table.size));
  const auto training = std::span(order).subspan(held_out.size());
  const std::uint32_t checksum = table.Checksum();
  RequireValues(config, table, training);
  AdoptCategories(table, CategoriesIn(table, training));
  RequireRoomForCategories(config, table);

  Dataset dataset{FitModel(config, table, training),
                  {},
                  table.clients.names(),
                  table.clients.keys(),
                  !held_out.empty(),
                  checksum,
                  table.notices};
  dataset.model.checksum = fmt::format("{:08x}", dataset.checksum);
  const std::size_t shards = CountShards(settings, table, training.size());
  const std::vector<Indices> dealt_training = Deal(table, training, shards);
  const std::vector<Indices> dealt_held_out = Deal(table, held_out, shards);
  for (std::size_t i = 0; i < shards; ++i) {
    dataset.shards.push_back({dataset.model.Prepare(table, dealt_training[i]),
                              dataset.model.Prepare(table, dealt_held_out[i])});
  }
  return dataset;
}

double Dataset::Bytes() const {
  double bytes = 0;
  for (const Shard& shard : shards) bytes += shard.training.bytes() + shard.held_out.bytes();
  return bytes;
}

}  // namespace saltus::internal
