#include "run/src/history/history.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "core/src/engine/point.h"
#include "run/src/history/reader.h"

namespace saltus::internal {
namespace {

// The start comes after the other points that precede the first generation.
std::int64_t PlaceInGeneration(const Evaluations& rows, std::size_t row) {
  const bool is_start = rows.generations[row] == 0 && rows.members[row] == 0;
  return is_start ? std::numeric_limits<std::int64_t>::max() : rows.members[row];
}

}  // namespace

bool History::IsKept(const pb::Config& config, const Layout& layout) {
  constexpr std::int64_t kMostEvaluations = 100'000;
  constexpr double kMostValues = 2e7;
  if (config.journal()) return true;
  const std::int64_t evaluations = config.stop().evaluations();
  return (!JudgedOnTests(config) || DeclaresOutputs(config)) && config.stop().has_evaluations() &&
         evaluations <= kMostEvaluations &&
         static_cast<double>(evaluations) * static_cast<double>(layout.size()) <= kMostValues;
}

History::History(const Launch& launch, const Space& space)
    : launch_(launch), table_(launch.config(), space) {
  if (!launch.options.folder.empty())
    file_.emplace(launch.folder() / kEvaluationsFile, launch.config(), table_);
}

void History::Reload(std::int64_t generation) {
  const std::filesystem::path path = launch_.folder() / kEvaluationsFile;
  if (!std::filesystem::exists(path))
    return launch_.Notify("the run has kept no history so far, so its history begins here");
  try {
    ReadEvaluations(path, table_);
    const std::vector<std::int64_t>& generations = table_.rows().generations;
    table_.SortFrom(0, [&](std::size_t row) {
      return generations[row] * (std::int64_t{1} << 25) +
             std::min<std::int64_t>(PlaceInGeneration(table_.rows(), row), 1 << 24);
    });
    table_.Truncate(std::ranges::upper_bound(generations, generation) - generations.begin());
    RequireKnownChoices(table_, path);
  } catch (const std::invalid_argument& error) {
    table_.Truncate(0);
    const std::string aside = fmt::format("{}.before-{}", path.string(), generation);
    std::filesystem::rename(path, aside);
    launch_.Notify(
        fmt::format("{}; the file is now {}, and the history begins here", error.what(), aside));
  }
  generation_begin_ = table_.rows().size();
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
  sorted_ &=
      row == generation_begin_ || PlaceInGeneration(rows, row - 1) <= PlaceInGeneration(rows, row);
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
  table_.SortFrom(generation_begin_,
                  [&](std::size_t row) { return PlaceInGeneration(table_.rows(), row); });
  if (file_) file_->Retract(generation_begin_);
}

void History::Write() {
  if (file_) file_->Write();
}

void History::Sync() {
  if (file_) file_->Sync();
}

}  // namespace saltus::internal
