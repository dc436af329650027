#include "run/src/prior/prior.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "run/src/folder/stored_config.h"
#include "run/src/history/evaluations_file.h"
#include "run/src/history/reader.h"

namespace saltus::internal {
namespace {

// An objective without a name matches one that has a name.
std::string StandIn(const std::string& objective, const std::string& earlier_objective) {
  return objective == kFitnessOutput ? earlier_objective : std::string(kFitnessOutput);
}

// The earlier value in the new table's terms.
double Translated(double value, const std::vector<std::string>* earlier,
                  const std::vector<std::string>* now) {
  if (std::isnan(value) || (earlier == nullptr && now == nullptr)) return value;
  if (earlier != nullptr && !(value >= 0 && value < static_cast<double>(earlier->size())))
    return kUnknownChoice;
  const std::string text =
      earlier == nullptr ? fmt::format("{}", value) : (*earlier)[static_cast<std::size_t>(value)];
  if (now == nullptr) return ParseBareNumber(text).value_or(INFINITY);
  const auto found = std::ranges::find(*now, text);
  return found == now->end() ? kUnknownChoice : static_cast<double>(found - now->begin());
}

void RequireWhole(const Evaluations& earlier) {
  const auto short_column = [&](const auto& output) {
    return output.second.size() != earlier.size();
  };
  if (earlier.points.size() != earlier.size() * earlier.names.size() ||
      std::ranges::any_of(earlier.outputs, short_column))
    Refuse("a prior needs a point, a cause and a value of each output for each of its rows");
}

ReadingNotes CopyEvaluations(const Evaluations& earlier, EvaluationTable& table) {
  RequireWhole(earlier);
  const Evaluations& now = table.rows();
  const auto choices_of = [](const Evaluations& rows, const std::string& name) {
    return rows.choices.contains(name) ? &rows.choices.at(name) : nullptr;
  };
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : earlier.names) places.emplace(name, places.size());
  std::string objective = table.declared()[0];
  if (!earlier.outputs.contains(objective) && !earlier.output_names.empty())
    objective = StandIn(objective, earlier.output_names[0]);

  std::vector<double> point(now.names.size());
  for (std::size_t row = 0; row < earlier.size(); ++row) {
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::string& name = now.names[i];
      const double value = places.contains(name) ? earlier.point(row)[places[name]] : kNoValue;
      point[i] = Translated(value, choices_of(earlier, name), choices_of(now, name));
    }
    const std::vector<std::size_t> inactive = table.space().Inactive(point);
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (!places.contains(now.names[i]) && !std::ranges::binary_search(inactive, i))
        Refuse("the prior has no values of {}", Quoted(now.names[i]));
    }
    Outputs named;
    for (const auto& [name, column] : earlier.outputs)
      named[name == objective ? table.declared()[0] : name] = column[row];
    Trial trial = TrialOf(table.declared(), std::move(named));
    trial.cause = earlier.causes[row];
    table.Add({}, point, trial);
  }
  ReadingNotes notes{.from_run = true};
  for (const std::string& name : table.declared()) {
    if (!earlier.outputs.contains(name == table.declared()[0] ? objective : name))
      notes.absent.push_back(name);
  }
  return notes;
}

void Sift(const std::string& source, const EvaluationTable& table, const ReadingNotes& notes,
          Prior& prior) {
  const auto note = [&](const std::string& text) { prior.notices.push_back(source + text); };
  const bool lacks_objective = !notes.absent.empty() && notes.absent[0] == table.declared()[0];
  if (lacks_objective && notes.from_run)
    return note(fmt::format(" is not used, because it has no output {}", Quoted(notes.absent[0])));
  if (!notes.absent.empty()) {
    note(fmt::format(" has no output {}, so {}", Quoted(notes.absent[0]),
                     lacks_objective ? "all its points are evaluated"
                                     : "its points guide the search, but cannot be the best"));
  }
  std::size_t unfit = 0;
  std::string first_unfit;
  // The repeats of a point count as one, or the luckiest of them would be the best.
  std::map<std::vector<double>, std::vector<Trial>> repeats;
  const std::size_t first_known = prior.known.size();
  for (std::size_t row = 0; row < table.rows().size(); ++row) {
    if (!table.rows().causes[row].empty()) continue;
    std::vector<double> point(table.rows().point(row).begin(), table.rows().point(row).end());
    if (const std::optional<std::size_t> misfit = table.space().Fit(point)) {
      if (unfit++ > 0) continue;
      const std::string& name = table.rows().names[*misfit];
      first_unfit =
          fmt::format("in point {}, {} is {}", row + 1, Quoted(name),
                      table.rows().choices.contains(name) ? "not among its choices"
                                                          : fmt::format("{}", point[*misfit]));
    } else if (Trial trial = table.TrialAt(row); std::isnan(trial.fitness)) {
      prior.queued.insert(prior.queued.end(), point.begin(), point.end());
    } else {
      std::vector<Trial>& trials = repeats[point];
      trials.push_back(std::move(trial));
      if (trials.size() == 1) prior.known.push_back({std::move(point), {}});
    }
  }
  for (Prior::Known& one : std::span(prior.known).subspan(first_known))
    one.trial = MeanOf(repeats[one.point]);
  if (table.rows().size() == 0) note(" has no rows");
  if (unfit == 0) return;
  note(
      fmt::format(": {} of its {} points are left out, because they are outside the variables' "
                  "bounds, steps or choices, or differ in a frozen value; {}",
                  unfit, table.rows().size(), first_unfit));
}

Prior ReadPrior(const Launch& launch, const Space& space) {
  Prior prior;
  for (const pb::PriorConfig& entry : launch.config().prior()) {
    EvaluationTable table(launch.config(), space);
    std::filesystem::path path = entry.path();
    std::string earlier_objective;
    if (std::filesystem::is_directory(path)) {
      const pb::Config earlier = Settings::Of(LoadRunConfig(path)).message;
      earlier_objective = OutputNames(earlier)[0];
      if (Collects(earlier) && !std::filesystem::exists(path / kEvaluationsFile)) {
        const ReadingNotes notes = CopyEvaluations(LoadMembers(path), table);
        Sift("the prior " + entry.path(), table, notes, prior);
        continue;
      }
      path = HistoryIn(path);
    }
    const ReadingNotes notes =
        ReadEvaluations(path, table, StandIn(table.declared()[0], earlier_objective));
    Sift("the prior " + entry.path(), table, notes, prior);
  }
  for (const Evaluations& earlier : launch.options.prior) {
    EvaluationTable table(launch.config(), space);
    const ReadingNotes notes = CopyEvaluations(earlier, table);
    Sift("the prior", table, notes, prior);
  }
  return prior;
}

}  // namespace

Prior LoadPrior(const Launch& launch, const Space& space) {
  Prior prior = launch.team.leads() ? ReadPrior(launch, space) : Prior();
  if (launch.team.alone()) return prior;
  std::string bytes;
  AppendArray(bytes, prior.queued);
  for (const Prior::Known& one : prior.known) {
    AppendArray(bytes, one.point);
    AppendTrial(bytes, one.trial);
  }
  bytes = launch.team.ShareBytes(bytes).front();
  if (launch.team.leads()) return prior;
  ByteReader reader(bytes);
  prior.queued = reader.TakeArray<std::vector<double>>();
  while (!reader.empty())
    prior.known.push_back({reader.TakeArray<std::vector<double>>(), TakeTrial(reader)});
  return prior;
}

}  // namespace saltus::internal
