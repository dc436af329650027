#include "tasks/src/table/predict.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "run/src/csv/csv.h"
#include "tasks/src/table/dataset.h"
#include "tasks/src/table/scorer.h"
#include "tasks/src/table/trained_model.h"

namespace saltus::internal {
namespace {

using Indices = std::vector<std::uint32_t>;

// For each client of the table its place among the run's, or one past them.
Indices MatchClients(const TrainedModel& trained, const Table& table,
                     const PredictRequest& request) {
  std::map<std::string_view, std::uint32_t> by_name;
  std::map<std::string_view, std::uint32_t> by_key;
  for (std::uint32_t i = 0; i < trained.client_names().size(); ++i) {
    by_name.emplace(trained.client_names()[i], i);
    by_key.emplace(trained.client_keys()[i], i);
  }
  Indices places(table.clients.names().size(), trained.clients());
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (const auto named = by_name.find(table.clients.names()[i]); named != by_name.end()) {
      places[i] = named->second;
    } else if (const auto keyed = by_key.find(table.clients.keys()[i]); keyed != by_key.end()) {
      places[i] = keyed->second;
    }
  }
  if (trained.clients() > 0 &&
      (places.empty() || std::count(places.begin(), places.end(), trained.clients()) > 0))
    request.notices("rows that name none of the run's clients get its private tensors untrained");
  return places;
}

std::string Describe(const TableModel& model, std::span<const double> values, bool probabilities) {
  if (model.classes.empty()) {
    // Enough digits for the float's own, however far the mean is from zero.
    const double extra = std::log10(std::abs(model.target_mean) / model.target_scale + 1);
    return fmt::format("{:.{}g}", values[0], 8 + static_cast<int>(std::fmin(extra, 9)));
  }
  std::string line = InertCell(model.classes[static_cast<std::size_t>(values[0])]);
  if (!probabilities) return line;
  for (const double chance : values.subspan(1)) line += fmt::format(",{:.7g}", chance);
  return line;
}

void Interpret(const TableModel& model, const float* outputs, std::size_t stride,
               std::span<double> values) {
  if (model.classes.empty()) {
    values[0] = model.target_mean + model.target_scale * outputs[0];
    return;
  }
  const std::span<double> chances = values.subspan(1);
  for (std::size_t i = 0; i < chances.size(); ++i) chances[i] = outputs[i * stride];
  const auto best = std::ranges::max_element(chances);
  values[0] = static_cast<double>(best - chances.begin());
  const double largest = *best;
  double sum = 0;
  for (double& chance : chances) sum += chance = std::exp(chance - largest);
  for (double& chance : chances) chance /= sum;
}

// The features of the table to predict, with the model's categories.
Table ReadFeatures(const Settings& settings, const PredictRequest& request,
                   const TrainedModel& trained) {
  const TableModel& model = trained.model();
  const pb::DatasetConfig& config = settings.message.task().dataset();
  TableRequest wanted{
      .path = request.table,
      .features = model.features,
      .client = trained.clients() > 0 ? settings.message.federation().client_column() : "",
      .mark = request.mark == DecimalMark::kOpen ? DecimalMarkOf(config) : request.mark,
      .mark_is_borrowed = request.mark == DecimalMark::kOpen,
      .allows_gaps = config.network().normalize() || !model.fill.empty()};
  const std::vector<std::size_t> offsets = InputOffsets(model.categories);
  for (std::size_t i = 0; i < model.features.size(); ++i) {
    wanted.is_text.push_back(!model.categories[i].empty());
    wanted.origins.push_back(wanted.is_text[i] ? 0 : model.mean[offsets[i]]);
  }
  Table table = ReadTable(wanted);
  AdoptCategories(table, model.categories);
  return table;
}

}  // namespace

void PredictRows(const Settings& settings, const TrainedModel& trained,
                 const PredictRequest& request, FunctionRef<void(std::span<const double>)> take) {
  const TableModel& model = trained.model();
  if (request.probabilities && model.classes.empty())
    Refuse("--probabilities: the model predicts a number, not a class");
  const Table table = ReadFeatures(settings, request, trained);
  for (const std::string& notice : table.notices) request.notices(notice);
  const Indices places = MatchClients(trained, table, request);

  const std::size_t width = 1 + model.classes.size();
  constexpr std::size_t kRowsAtOnce = 4096;
  Scorer scorer(model, settings.message.task().dataset().metric());
  for (std::size_t first = 0; first < table.size; first += kRowsAtOnce) {
    const std::size_t count = std::min(kRowsAtOnce, table.size - first);
    std::vector<double> values(count * width);
    const auto of_row = [&](std::size_t row) {
      return std::span(values).subspan((row - first) * width, width);
    };
    std::map<std::size_t, Indices> by_client;
    for (std::size_t row = first; row < first + count; ++row)
      by_client[places.empty() ? trained.clients() : places[table.clients.of_row(row)]].push_back(
          row);
    for (const auto& [client, indices] : by_client) {
      const std::vector<float> weights = trained.WeightsOf(client);
      const Rows rows = model.Prepare(table, indices);
      for (std::size_t index = 0; index < rows.blocks(); ++index) {
        const Rows::Block block = rows.block(index);
        const float* const outputs = scorer.Forward(weights, block);
        for (std::size_t i = 0; i < block.size; ++i)
          Interpret(model, outputs + i, block.stride,
                    of_row(indices[index * Rows::kBlockRows + i]));
      }
    }
    for (std::size_t row = first; row < first + count; ++row) take(of_row(row));
  }
}

void Predict(const Settings& settings, const PredictRequest& request, std::FILE* out) {
  const TrainedModel trained(settings, request.weights);
  const TableModel& model = trained.model();
  const pb::DatasetConfig& config = settings.message.task().dataset();
  // The header waits, so that a refused table prints nothing.
  std::string header = InertCell(config.target().empty() ? model.target : config.target());
  for (std::size_t i = 0; request.probabilities && i < model.classes.size(); ++i)
    header.append(",").append(InertCell(fmt::format("p({})", model.classes[i])));
  header += '\n';
  PredictRows(settings, trained, request, [&](std::span<const double> values) {
    fmt::print(out, "{}{}\n", std::exchange(header, ""),
               Describe(model, values, request.probabilities));
  });
  fmt::print(out, "{}", header);
}

}  // namespace saltus::internal
