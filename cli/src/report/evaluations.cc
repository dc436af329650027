#include "cli/src/report/evaluations.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <set>

#include "cli/src/report/importance.h"
#include "core/src/ranking/requirements.h"
#include "run/src/history/evaluations_file.h"
#include "run/src/history/stored_history.h"
#include "run/src/loop/json_values.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostValuesRanked = 100;
constexpr std::size_t kMostValuesCharted = 24;
constexpr std::size_t kMostOutputsCharted = 12;
constexpr std::size_t kMostDots = 1500;
constexpr std::size_t kBestRows = 10;
constexpr std::size_t kMostCauses = 20;

// The earlier rows are picked more densely, because a search looks around most at its beginning.
std::vector<std::size_t> Thinned(const std::vector<std::size_t>& rows, std::size_t most) {
  if (rows.size() <= most) return rows;
  std::vector<std::size_t> picked;
  for (std::size_t i = 0; i < most; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(most - 1);
    const auto skipped = static_cast<double>(rows.size() - most) * share * share * share;
    picked.push_back(rows[i + static_cast<std::size_t>(skipped)]);
  }
  return picked;
}

// Causes that differ only in a long or fractional number, such as a value or a seed, are one.
std::string KindOfCause(std::string_view cause) {
  std::string kind;
  while (!cause.empty()) {
    const bool number = std::isdigit(static_cast<unsigned char>(cause[0])) != 0;
    const std::string_view word =
        cause.substr(0, number ? cause.find_first_not_of("0123456789.e-") : 1);
    kind += word.size() > 3 || (number && word.find('.') != std::string_view::npos) ? "#" : word;
    cause.remove_prefix(word.size());
  }
  return kind;
}

// Gives each repeat that succeeded the mean of its candidate's, as the search saw it.
void AverageRepeats(Evaluations& rows) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::size_t>> candidates;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.causes[row].empty())
      candidates[{rows.generations[row], rows.members[row]}].push_back(row);
  }
  for (auto& [name, column] : rows.outputs) {
    for (const auto& [ticket, repeats] : candidates) {
      double mean = 0;
      for (const std::size_t row : repeats)
        mean += column[row] / static_cast<double>(repeats.size());
      for (const std::size_t row : repeats) column[row] = mean;
    }
  }
}

class Tuning {
 public:
  Tuning(const pb::Config& config, const Evaluations& rows)
      : config_(config), rows_(rows), variables_(config), requirements_(config) {
    const std::vector<std::string> declared = OutputNames(config);
    std::vector<double> outputs(declared.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t i = 0; i < declared.size(); ++i)
        outputs[i] = rows.outputs.at(declared[i])[row];
      qualities_.push_back(requirements_.QualityOf(outputs));
      (rows.causes[row].empty() && !std::isnan(outputs[0]) ? succeeded_ : failed_).push_back(row);
    }
    std::vector<std::size_t> ranked = succeeded_;
    std::ranges::sort(ranked, [&](std::size_t a, std::size_t b) {
      return Better(a, b) || (!Better(b, a) && a < b);
    });
    for (const std::size_t row : ranked) {
      const auto same = [&](std::size_t other) {
        return std::ranges::equal(std::as_bytes(rows.point(row)), std::as_bytes(rows.point(other)));
      };
      if (best_.size() < kBestRows && std::ranges::none_of(best_, same)) best_.push_back(row);
    }
  }

  Json Overview() const {
    std::vector<std::size_t> records;
    for (const std::size_t row : succeeded_) {
      if (Feasible(row) && (records.empty() || Better(row, records.back()))) records.push_back(row);
    }
    Json progress = Json::array();
    for (const std::size_t row : Thinned(records, kMostDots / 3))
      progress.push_back({row + 1, qualities_[row].fitness});
    return {{"count", rows_.size()},
            {"failed", failed_.size()},
            {"feasible",
             std::ranges::count_if(succeeded_, [&](std::size_t row) { return Feasible(row); })},
            {"objective", rows_.output_names[0]},
            {"progress", progress}};
  }

  // For a run that stored no result.
  Json BestAsResult() const {
    if (best_.empty()) return nullptr;
    Outputs outputs;
    for (const auto& [name, column] : rows_.outputs) {
      if (!std::isnan(column[best_[0]])) outputs[name] = column[best_[0]];
    }
    RunAnswer answer{qualities_[best_[0]].fitness, outputs};
    for (std::size_t i = 0; i < rows_.names.size(); ++i) {
      if (const double value = rows_.point(best_[0])[i]; !std::isnan(value))
        answer.point.emplace_back(rows_.names[i], value);
    }
    return AnswerAsJson(config_, answer);
  }

  void AddDetails(Json& json) {
    outputs_ = rows_.output_names;
    outputs_.resize(std::min(outputs_.size(), kMostOutputsCharted));
    std::vector<std::optional<Importance>> importances;
    importances.reserve(outputs_.size());
    for (const std::string& output : outputs_) importances.push_back(ImportanceFor(output));
    ChooseValues(importances[0]);
    json["hidden"] = rows_.names.size() - values_.size();
    json["variables"] = Json::array();
    for (const std::size_t i : values_) json["variables"].push_back(DescribeValue(rows_.names[i]));
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      Json& output = json["outputs"].emplace_back(Json{{"name", outputs_[k]}});
      if (const std::optional<Importance>& importance = importances[k]) {
        output["explained"] = importance->explained;
        for (const std::size_t i : values_) output["shares"].push_back(importance->shares[i]);
      }
    }
    std::set<std::size_t> dots(best_.begin(), best_.end());
    for (const std::size_t row : Thinned(succeeded_, kMostDots)) dots.insert(row);
    for (const std::size_t row : Thinned(failed_, kMostDots / 5)) dots.insert(row);
    json["dots"] = json["best"] = Json::array();
    for (const std::size_t row : dots) json["dots"].push_back(DescribeRow(row));
    for (const std::size_t row : best_) json["best"].push_back(DescribeRow(row));
    json["causes"] = CountCauses();
  }

 private:
  bool Feasible(std::size_t row) const { return qualities_[row].violation == 0; }
  bool Better(std::size_t a, std::size_t b) const {
    return requirements_.Better(qualities_[a], qualities_[b]);
  }

  std::optional<Importance> ImportanceFor(const std::string& output) const {
    if (rows_.names.size() > kMostValuesRanked || JudgedOnTests(config_)) return std::nullopt;
    const std::vector<double>& column = rows_.outputs.at(output);
    std::vector<std::size_t> known = succeeded_;
    std::erase_if(known, [&](std::size_t row) { return !std::isfinite(column[row]); });
    known = Thinned(known, kMostDots);
    std::vector<Predictor> predictors;
    for (std::size_t i = 0; i < rows_.names.size(); ++i) {
      const pb::VariableConfig& variable = variables_[rows_.names[i]];
      Predictor& predictor = predictors.emplace_back(Predictor{{}, !variable.choice().empty()});
      for (const std::size_t row : known) {
        const double value = rows_.point(row)[i];
        predictor.values.push_back(variable.log() ? std::log(value) : value);
      }
    }
    std::vector<double> target(known.size());
    std::ranges::transform(known, target.begin(), [&](std::size_t row) { return column[row]; });
    return ImportanceOf(predictors, std::move(target));
  }

  void ChooseValues(const std::optional<Importance>& importance) {
    values_.resize(JudgedOnTests(config_) ? 0 : rows_.names.size());
    std::iota(values_.begin(), values_.end(), 0);
    if (importance)
      std::ranges::sort(values_, {},
                        [&](std::size_t i) { return std::pair(-importance->shares[i], i); });
    values_.resize(std::min(values_.size(), kMostValuesCharted));
    std::ranges::sort(values_);
  }

  Json DescribeValue(const std::string& name) const {
    const pb::VariableConfig& variable = variables_[name];
    Json value = {{"name", name}, {"log", variable.log()}};
    if (!variable.choice().empty()) value["choices"] = variable.choice();
    return value;
  }

  Json DescribeRow(std::size_t row) const {
    Json values = Json::array();
    Json outputs = Json::array();
    for (const std::size_t i : values_) values.push_back(rows_.point(row)[i]);
    for (const std::string& name : outputs_) outputs.push_back(rows_.outputs.at(name)[row]);
    const char* const state = std::ranges::binary_search(failed_, row) ? "failed"
                              : Feasible(row)                          ? "feasible"
                                                                       : "infeasible";
    return {{"number", row + 1}, {"state", state}, {"values", values}, {"outputs", outputs}};
  }

  // Each kind's count and first example, from the most frequent.
  Json CountCauses() const {
    std::map<std::string, std::pair<std::size_t, std::string>> kinds;
    for (const std::size_t row : failed_)
      ++kinds.try_emplace(KindOfCause(rows_.causes[row]), 0, rows_.causes[row]).first->second.first;
    std::vector<std::pair<std::size_t, std::string>> causes;
    causes.reserve(kinds.size());
    for (const auto& kind : kinds) causes.push_back(kind.second);
    std::ranges::sort(causes, std::greater());
    causes.resize(std::min(causes.size(), kMostCauses));
    Json counted = Json::array();
    for (const auto& [count, cause] : causes) counted.push_back(Json::array({count, cause}));
    return counted;
  }

  const pb::Config& config_;
  const Evaluations& rows_;
  VariablesByName variables_;
  Requirements requirements_;
  std::vector<Quality> qualities_;
  // Rows.
  std::vector<std::size_t> succeeded_;
  std::vector<std::size_t> failed_;
  std::vector<std::size_t> best_;
  // What is charted.
  std::vector<std::size_t> values_;
  std::vector<std::string> outputs_;
};

}  // namespace

void DescribeEvaluations(const std::filesystem::path& folder, const pb::Config& config,
                         bool details, Json& run) {
  const Json stored = Json::parse(std::ifstream(folder / kResultFile), nullptr, false);
  run["result"] = stored.is_object() ? stored : Json();
  run["bounds"] = Json::array();
  for (const pb::ConstraintConfig& constraint : config.constraint()) {
    const Allowed allowed(constraint);
    run["bounds"].push_back({{"name", constraint.name()},
                             {"text", DescribeBounds(constraint)},
                             {"lower", allowed.lower},
                             {"upper", allowed.upper}});
  }
  if (!std::filesystem::exists(folder / kEvaluationsFile)) return;
  try {
    StoredHistory history = ReadStoredHistory(folder);
    if (config.repeats() > 1) AverageRepeats(history.rows);
    Tuning tuning(history.settings.message, history.rows);
    if (run["result"].is_null() && !JudgedOnTests(config)) run["result"] = tuning.BestAsResult();
    run["evaluations"] = tuning.Overview();
    if (details) tuning.AddDetails(run["evaluations"]);
  } catch (const std::invalid_argument& error) {
    run["unread"] = error.what();
  }
}

}  // namespace saltus::internal
