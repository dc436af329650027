#include "run/src/history/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <set>
#include <utility>

#include "core/src/weights/point.h"
#include "run/src/history/reader.h"
#include "run/src/journal/journal.h"

namespace saltus::internal {
namespace {

// The start comes after the other points that precede the first generation.
EvaluationTable::Place PlaceOf(const Evaluations& rows, std::size_t row) {
  const bool is_start = rows.generations[row] == 0 && rows.members[row] == 0;
  return {rows.generations[row],
          is_start ? std::numeric_limits<std::int64_t>::max() : rows.members[row]};
}

}  // namespace

bool History::IsKept(const pb::Config& config, const Layout& layout) {
  constexpr std::int64_t kMostEvaluations = 100'000;
  constexpr double kMostValues = 5e6;
  if (config.journal()) return Journal::HoldsPoints(layout);
  if (config.has_history()) return config.history();
  const std::int64_t evaluations = config.stop().evaluations();
  return (!JudgedOnTests(config) || DeclaresOutputs(config)) && config.stop().has_evaluations() &&
         evaluations <= kMostEvaluations &&
         static_cast<double>(evaluations) * static_cast<double>(layout.size()) <= kMostValues;
}

History::History(const Launch& launch, const Space& space)
    : launch_(launch), table_(launch.config(), space) {
  // With a journal, the limit may be far more than the run will ever make.
  if (!launch.config().journal() && !launch.config().has_history())
    table_.Reserve(launch.config().stop().evaluations());
  if (!launch.options.folder.empty())
    file_.emplace(launch.folder() / kEvaluationsFile, launch.config(), space, table_.rows());
}

void History::RequireFits(const Settings& settings, const Layout& layout) {
  constexpr std::size_t kLongestPoint = 100'000;
  settings.RejectIf(settings.message.history() && layout.size() > kLongestPoint, "history",
                    "takes points of at most 100,000 values");
  settings.RejectIf(settings.message.history() && !IsKept(settings.message, layout), "history",
                    "takes points of at most 10,000 values where there is a journal");
}

void History::Reload(const Report& report) {
  const std::vector<std::int64_t>& generations = table_.rows().generations;
  const auto lacking = [&] {
    return report.evaluations - std::ranges::count_if(generations, [&](std::int64_t generation) {
             return generation <= report.generation;
           });
  };
  const std::filesystem::path path = launch_.folder() / kEvaluationsFile;
  if (lacking() > 0 && std::filesystem::exists(path)) {
    try {
      AddEarlier(path, report.generation);
    } catch (const std::invalid_argument& error) {
      const std::string aside = fmt::format("{}.before-{}", path.string(), report.generation);
      std::filesystem::rename(path, aside);
      launch_.Notify(fmt::format("{}; the file is now {}", error.what(), aside));
    }
  }
  if (lacking() > 0)
    launch_.Notify(fmt::format("the history lacks {} of the run's earlier evaluations", lacking()));
}

void History::AddEarlier(const std::filesystem::path& path, std::int64_t last_generation) {
  EvaluationTable stored(launch_.config(), table_.space());
  ReadEvaluations(path, stored);
  RequireKnownChoices(stored, path);
  const Evaluations& rows = table_.rows();
  const std::set<std::int64_t> present(rows.generations.begin(), rows.generations.end());
  const Evaluations& earlier = stored.rows();
  for (std::size_t row = 0; row < earlier.size(); ++row) {
    const std::int64_t generation = earlier.generations[row];
    if (generation > last_generation || present.contains(generation)) continue;
    table_.Add({generation, earlier.members[row], earlier.seconds[row]}, earlier.point(row),
               stored.TrialAt(row));
  }
  table_.SortFrom(0, [&](std::size_t row) { return PlaceOf(rows, row); });
  if (rows.size() == 0) return;
  generation_begin_ = std::ranges::lower_bound(rows.generations, rows.generations.back()) -
                      rows.generations.begin();
}

void History::Add(EvaluationTable::Origin origin, std::span<const double> point,
                  const Trial& trial) {
  const Evaluations& rows = table_.rows();
  const std::size_t row = rows.size();
  if (row > 0 && rows.generations.back() != origin.generation) {
    Sort();
    generation_begin_ = row;
  }
  if (std::string cause = CauseOfFailure(table_.declared(), trial); cause == trial.cause) {
    table_.Add(origin, point, trial);
  } else {
    table_.Add(origin, point, {trial.fitness, std::move(cause), trial.others, trial.extras});
  }
  // An asynchronous run's generations overlap, so its rows stay in the order in which they ended.
  if (launch_.config().asynchronous()) return;
  sorted_ &= row == generation_begin_ || PlaceOf(rows, row - 1) <= PlaceOf(rows, row);
}

void History::Add(const Candidates& candidates, const Outcomes& outcomes, bool in_double) {
  Point point(candidates.dimension(), in_double);
  std::vector<double> values(candidates.dimension());
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    candidates.Sample(row, point.writable());
    CopyValues(point.values(), std::span(values));
    const EvaluationTable::Origin origin{candidates.generation() + 1,
                                         candidates.TicketOf(row).member};
    if (outcomes.trials(row).empty()) Add(origin, values, outcomes.trial(row));
    for (const Trial& trial : outcomes.trials(row)) Add(origin, values, trial);
  }
  if (!file_) return;
  constexpr double kSecondsBetweenWrites = 0.5;
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  if (now.count() < written_at_ + kSecondsBetweenWrites) return;
  written_at_ = now.count();
  Write();
}

void History::Sort() {
  if (std::exchange(sorted_, true)) return;
  table_.SortFrom(generation_begin_, [&](std::size_t row) { return PlaceOf(table_.rows(), row); });
  if (file_) file_->Retract(generation_begin_);
}

void History::Write() {
  if (file_) file_->Write();
}

void History::Sync() {
  if (file_) file_->Sync();
}

}  // namespace saltus::internal
