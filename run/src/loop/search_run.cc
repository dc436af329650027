#include "run/src/loop/search_run.h"

#include <fmt/format.h>

#include <cmath>

#include "core/src/engine/advice.h"
#include "run/src/executors/rank_executor.h"
#include "run/src/executors/thread_executor.h"
#include "run/src/loop/explanation.h"
#include "run/src/loop/run_loop.h"

namespace saltus::internal {
namespace {

// What is checked before a start is made. Returns the memory that the run needs.
double CheckFirst(const Launch& launch, Problem& problem) {
  const Layout& layout = problem.facts().layout;
  Journal::RequireFits(launch.settings, layout);
  launch.RequireSameData(problem.facts().checksum);
  return Search::RequireFits(launch.settings, layout, problem.evaluator().Bytes());
}

Search StartSearch(const Launch& launch, const Problem::Facts& facts) {
  const Point start = launch.will_load ? Point() : facts.start();
  return {launch.settings,
          facts.layout,
          start.values(),
          {launch.will_load, &launch.team, facts.checksum, launch.bounds(), facts.seeks_best_point,
           facts.start_is_final}};
}

OutcomeColumns WithBytes(OutcomeColumns columns, bool bytes) {
  columns.bytes = bytes;
  return columns;
}

}  // namespace

Run::Run(const Launch& launch, Problem& problem)
    : launch_(launch),
      problem_(problem),
      bytes_(CheckFirst(launch, problem)),
      search_(StartSearch(launch, problem.facts())),
      outcomes_(WithBytes(search_.columns(), problem.facts().passes_bytes)),
      low_rank_(SamplingOf(launch.config()).low_rank > 0 && !problem.facts().seeks_best_point) {}

RunSummary Run::ToEnd() {
  if (launch_.config().journal()) MakeJournal();
  Journal* const journal = journal_ ? &*journal_ : nullptr;
  if (launch_.team.alone()) {
    executor_ = std::make_unique<ThreadExecutor>(launch_.config(), problem_.evaluator(), journal);
  } else {
    executor_ = std::make_unique<RankExecutor>(launch_.config(), launch_.team, problem_.evaluator(),
                                               journal);
  }
  RunSummary summary = RunLoop(*this, launch_, [&](const std::filesystem::path& folder) {
    problem_.Write(folder, standing());
  });
  if (!std::isnan(unfinished_fitness_)) summary.best_fitness = unfinished_fitness_;
  WarnIfFruitless(summary);
  if (launch_.config().retries() > 0) MentionRetries();
  if (search_.space().unit() != 1) Advise(AdviceOnEnd(search_, Mean()));
  return summary;
}

void Run::WarnIfFruitless(RunSummary& summary) const {
  const StopReason reason = summary.stop_reason;
  if (summary.stop_detail == kOverrunDetail) return launch_.Notify(summary.explanation);
  if (summary.generations == 0 || reason == StopReason::kInterrupted ||
      reason == StopReason::kObserver)
    return;
  if (std::isnan(summary.best_fitness)) {
    summary.explanation.insert(0,
                               "no evaluation gave a valid result, so the result is the start: ");
  } else if (search_.start_is_best()) {
    summary.explanation = fmt::format(
        "no candidate was better than the start, so unless that is the optimum, start again with a "
        "smaller {}.sigma; {}",
        summary.strategy, summary.explanation);
  } else {
    return;
  }
  launch_.Notify(summary.explanation);
}

void Run::MentionRetries() const {
  std::int64_t retries = 0;
  for (const std::int64_t theirs : launch_.team.Share(executor_->retries_made())) retries += theirs;
  if (retries > 0)
    launch_.Notify(
        fmt::format("there were {} retries, which the count of evaluations leaves out", retries));
}

void Run::Advise(const std::string& advice) const {
  if (!advice.empty()) launch_.Notify(advice);
}

void Run::MakeJournal() {
  if (launch_.team.Any(launch_.team.leads() && !launch_.options.folder.empty())) {
    journal_.emplace(launch_, search_.space(), problem_.facts().checksum,
                     problem_.facts().noise_free);
  } else if (!launch_.config().task().has_command()) {
    launch_.settings.Reject("journal", "true", "needs a run folder");
  }
}

void Run::Start() {
  if (journal_) journal_->Open(search_.candidates().generation(), search_.started_in_double());
  if (problem_.facts().seeks_best_point && !launch_.will_load) Advise(AdviceOnStart(search_));
  search_.ledger().StartClock();
  // A checkpoint holds no test of its own generation: whether one is due depends on the stop rules.
  TestIfDue();
}

bool Run::Score(const std::atomic<bool>& interrupt) {
  Candidates candidates = search_.candidates();
  if (low_rank_) candidates.set_mean(std::get<std::span<const float>>(Mean()));
  problem_.Prepare(candidates.generation());
  try {
    if (executor_->Score(candidates, outcomes_, interrupt)) return !BreakOffAfterOverrun();
  } catch (...) {
    KeepUnfinishedBest(candidates, Team::Alone());
    throw;
  }
  KeepUnfinishedBest(candidates, launch_.team);
  return false;
}

void Run::KeepUnfinishedBest(const Candidates& candidates, Team& team) {
  if (!problem_.facts().seeks_best_point || candidates.is_start()) return;
  struct Finished {
    double fitness;
    std::int64_t member;
  };
  Finished best{report().best_ever, -1};
  const auto consider = [&](Finished one) {
    if (one.member >= 0 && search_.ranking().Improves(one.fitness, best.fitness)) best = one;
  };
  for (std::int64_t member = 0; member < std::ssize(outcomes_); ++member) {
    if (!outcomes_.failed(member)) consider({outcomes_.fitness(member), member});
  }
  for (const Finished& theirs : team.Share(best)) consider(theirs);
  if (best.member < 0) return;
  unfinished_fitness_ = best.fitness;
  unfinished_best_ = Point(search_.best());
  candidates.Sample(best.member, unfinished_best_.writable());
}

ConstValues Run::Best() const {
  return std::isnan(unfinished_fitness_) ? search_.best() : unfinished_best_.values();
}

bool Run::BreakOffAfterOverrun() {
  const Ending ending = problem_.Overrun();
  if (ending.reason != StopReason::kNone) search_.ledger().BreakOff(ending);
  return ending.reason != StopReason::kNone;
}

bool Run::Step(const std::atomic<bool>& interrupt) {
  if (search_.candidates().is_start()) {
    if (!Score(interrupt)) return false;
    search_.Tell(outcomes_);
    if (report().stop_reason != StopReason::kNone) return true;
  }
  if (!Score(interrupt)) return false;
  updating_ = true;
  problem_.Learn(outcomes_);
  search_.Tell(outcomes_);
  search_.Update();
  updating_ = false;
  TestIfDue();
  return true;
}

void Run::TestIfDue() {
  const std::int64_t period = problem_.facts().test_every;
  if (period == 0) return;
  const auto mean = std::get<std::span<const float>>(Mean());
  if (search_.ledger().TestIfDue(period, mean, [&] { return problem_.Test(mean); }))
    problem_.KeepAsBest();
  BreakOffAfterOverrun();
}

ConstValues Run::Mean() {
  const bool in_double = InDouble(search_.best());
  if (!in_double && !search_.space().transforms()) return search_.coordinates();
  if (SizeOf(mean_.values()) == 0)
    mean_ = Point(problem_.facts().layout.size(), in_double && problem_.facts().seeks_best_point);
  search_.CopyMean(mean_.writable());
  return mean_.values();
}

Standing Run::standing() {
  const ConstValues mean = Mean();
  if (problem_.facts().test_every == 0) return {search_.space(), mean, Best()};
  return {search_.space(), mean,
          search_.ledger().BestTested(std::get<std::span<const float>>(mean), report().test_mean)};
}

std::vector<double> Run::Variables() const {
  std::vector<double> values;
  const auto take = [&](auto point) {
    for (const std::size_t position : search_.space().positions())
      values.push_back(point[position]);
  };
  if (search_.space().positions().empty()) return values;
  std::vector<double> mean(search_.space().layout().size());
  search_.CopyMean(std::span(mean));
  std::visit(take, search_.best());
  take(std::span(mean));
  return values;
}

void Run::Save(const std::filesystem::path& path) const {
  search_.Save(path, [&](CheckpointWriter& checkpoint) { problem_.Save(checkpoint); });
}

void Run::Load(const std::filesystem::path& path) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(checkpoint);
  launch_.RequireSameProblem(saved, problem_.facts().layout, problem_.facts().checksum, path);
  search_.Load(saved, checkpoint, [&] { problem_.Load(checkpoint); });
  search_.ledger().ForgiveFailures();
}

}  // namespace saltus::internal
