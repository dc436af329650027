#include "run/src/loop/search_run.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/src/errors.h"
#include "core/src/engine/advice.h"
#include "run/src/executors/rank_executor.h"
#include "run/src/executors/thread_executor.h"
#include "run/src/history/members_files.h"
#include "run/src/loop/run_loop.h"

namespace saltus::internal {
namespace {

// What is checked before a start is made. Returns the memory that the run needs.
double CheckFirst(const Launch& launch, Problem& problem) {
  const Layout& layout = problem.facts().layout;
  Journal::RequireFits(launch.settings, layout);
  History::RequireFits(launch.settings, layout);
  launch.RequireSameData(problem.facts().checksum);
  return Search::RequireFits(launch.settings, layout, problem.evaluator().Bytes());
}

Search StartSearch(const Launch& launch, const Problem::Facts& facts) {
  const Point start = launch.will_load ? Point() : facts.start();
  return {
      launch.settings,
      facts.layout,
      start.values(),
      {launch.will_load, &launch.team, facts.checksum, launch.bounds(), facts.seeks_best_point,
       facts.start_is_final, !launch.options.folder.empty() || !launch.options.observers.empty()}};
}

OutcomeColumns ColumnsOf(const Search& search, const Problem::Facts& facts) {
  const pb::Config& config = search.settings().message;
  OutcomeColumns columns = search.columns();
  columns.trials = facts.gives_trials || DeclaresOutputs(config) ||
                   (config.repeats() > 1 && History::IsKept(config, facts.layout));
  columns.bytes = facts.passes_bytes;
  return columns;
}

}  // namespace

Run::Run(const Launch& launch, Problem& problem)
    : launch_(launch),
      problem_(problem),
      bytes_(CheckFirst(launch, problem)),
      search_(StartSearch(launch, problem.facts())),
      outcomes_(ColumnsOf(search_, problem.facts())),
      low_rank_(SamplingOf(launch.config()).low_rank > 0 && !problem.facts().seeks_best_point) {
  if (search_.collection() != nullptr) problem.Watch(*search_.collection());
  if (!problem.facts().seeks_best_point) {
    if (!launch.options.prior.empty())
      Refuse("a prior is for a function or a command; a network can begin from start_weights");
  } else if (!launch.will_load && !opening_.emplace(launch, search_).has_work()) {
    opening_.reset();
  }
}

RunSummary Run::ToEnd() {
  MakeRecords();
  Journal* const journal = journal_ ? &*journal_ : nullptr;
  if (launch_.team.alone()) {
    executor_ = std::make_unique<ThreadExecutor>(launch_.config(), problem_.evaluator(), journal);
  } else {
    executor_ = std::make_unique<RankExecutor>(launch_.config(), launch_.team, problem_.evaluator(),
                                               journal);
  }
  if (launch_.config().asynchronous()) {
    asynchronous_.emplace(
        launch_, search_, outcomes_.columns(),
        Asynchronous::Parts{&problem_.evaluator(), executor_.get(), journal, history_.get()});
  }
  RunSummary summary =
      RunLoop(*this, launch_, [&](const std::filesystem::path& folder) { Write(folder); });
  if (asynchronous_) AddUnlearned(summary);
  summary.busy = Busy();
  const Trial best = BestTrial();
  summary.best_fitness = best.fitness;
  summary.standard_error = report().standard_error;
  SetOutputs(launch_.config(), AllOutputs(search_.output_names(), best), summary);
  if (history_) summary.history = std::make_shared<Evaluations>(std::move(*history_).Take());
  if (search_.collection() != nullptr) AddCollection(summary);
  WarnIfFruitless(summary);
  if (problem_.facts().seeks_best_point) MentionNoise();
  MentionRetries();
  if (search_.space().unit() != 1) Advise(AdviceOnEnd(search_, Mean()));
  return summary;
}

void Run::Finish(const std::atomic<bool>& interrupt) {
  if (asynchronous_) {
    asynchronous_->Finish(interrupt);
    KeepBestLanded();
  }
  worked_ = std::chrono::steady_clock::now() - working_since_;
}

bool Run::StepAsynchronously(const std::atomic<bool>& interrupt) {
  try {
    return asynchronous_->Step(interrupt);
  } catch (...) {
    KeepBestLanded();
    throw;
  }
}

void Run::KeepBestLanded() {
  const Flight& flight = asynchronous_->flight();
  for (const Flier& flier : flight.landed())
    KeepUnfinishedBest(flight.CandidatesOf(flier), flier.outcome, Team::Alone());
}

// The evaluations that ended after the last update were made too.
void Run::AddUnlearned(RunSummary& summary) const {
  const std::int64_t repeats = launch_.config().repeats();
  for (const Flier& flier : asynchronous_->flight().landed()) {
    summary.evaluations += repeats;
    if (flier.outcome.failed(0)) summary.failures += repeats - flier.outcome.sound_repeats(0);
  }
}

double Run::Busy() const {
  constexpr double kSlowSeconds = 1e-3;
  const double available = worked_.count() * WorkersOf(launch_.config(), problem_.evaluator());
  std::array<double, 2> total{};
  for (const auto& theirs : launch_.team.Share(std::array{executor_->busy_seconds(), available}))
    total = {total[0] + theirs[0], total[1] + theirs[1]};
  const auto evaluations = static_cast<double>(report().evaluations - earlier_evaluations_);
  return evaluations > 0 && total[0] >= kSlowSeconds * evaluations
             ? std::min(total[0] / total[1], 1.0)
             : kNoValue;
}

void Run::AddCollection(RunSummary& summary) {
  const Report figures = search_.FinalFigures();
  (HasFront(launch_.config()) ? summary.front : summary.archive) =
      std::make_shared<Evaluations>(search_.CopyCollection());
  summary.hypervolume = figures.hypervolume;
  summary.coverage = figures.coverage;
  summary.score = figures.score;
  summary.out_of_range = figures.out_of_range;
  if (summary.front) summary.reference = search_.collection()->reference();
  if (summary.archive) summary.worst_fitness = search_.collection()->reference().front();
  for (const std::string& advice : AdviceOnCollection(search_, figures)) launch_.Notify(advice);
}

void Run::Write(const std::filesystem::path& folder) {
  problem_.Write(folder, standing());
  if (const Collection* collection = search_.collection()) {
    Metadata metadata;
    ExactTensors exact;
    problem_.DescribeMembers(metadata, exact);
    WriteMembers(folder, launch_.config(), search_.space(), *collection, metadata,
                 std::move(exact));
  }
  if (!problem_.facts().seeks_best_point) return;
  constexpr std::size_t kMostValuesShown = 10000;
  const Trial best = BestTrial();
  RunAnswer answer{best.fitness, AllOutputs(search_.output_names(), best)};
  if (problem_.facts().layout.size() <= kMostValuesShown) answer.point = NamedBest();
  answer.standard_error = report().standard_error;
  answer.from_prior = search_.best_is_told() && !unfinished_trial_;
  WriteResultFile(folder, launch_.config(), answer);
}

std::vector<std::pair<std::string, double>> Run::NamedBest() const {
  const Space& space = search_.space();
  std::vector<double> point(space.layout().size());
  CopyBest(std::span(point));
  const std::vector<std::size_t> inactive = space.Inactive(point);
  const std::vector<std::string> names = ValueNames(launch_.config(), space);
  std::vector<std::pair<std::string, double>> named;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const std::size_t at = space.positions().empty() ? i : space.positions()[i];
    if (!std::ranges::binary_search(inactive, at)) named.emplace_back(names[at], point[at]);
  }
  return named;
}

void Run::MakeRecords() {
  // Without a folder there is no journal, whatever the config says.
  const bool declined = launch_.config().has_history() && !launch_.config().history() &&
                        launch_.options.folder.empty();
  if (launch_.team.leads() && !declined &&
      History::IsKept(launch_.config(), problem_.facts().layout))
    history_ = std::make_unique<History>(launch_, search_.space());
  if (!launch_.config().journal()) return;
  if (launch_.team.Any(launch_.team.leads() && !launch_.options.folder.empty())) {
    journal_.emplace(launch_, search_.space(), problem_.facts().checksum,
                     problem_.facts().noise_free, history_.get());
  } else if (!launch_.config().task().has_command() && !launch_.config().asynchronous()) {
    launch_.settings.Reject("journal", "true", "needs a run folder");
  }
}

void Run::Start() {
  if (journal_) {
    const std::int64_t oldest =
        asynchronous_ ? asynchronous_->OldestOpenGeneration() : report().generation;
    journal_->Open(opening() ? -1 : oldest, search_.started_in_double(),
                   asynchronous_ ? asynchronous_->arrivals() : 0);
  }
  if (history_) {
    history_->Reload(report());
    history_->Write();
  } else if (launch_.will_load && launch_.team.leads() &&
             std::filesystem::exists(launch_.folder() / kEvaluationsFile)) {
    launch_.Notify(
        "this run no longer adds to evaluations.csv; to keep it whole, set history: true");
  }
  if (problem_.facts().seeks_best_point && !launch_.will_load) {
    Advise(AdviceOnStart(search_));
    advice_if_slow_ = AdviceOnSlowEvaluations(launch_.config(), search_.space().searched().size());
  }
  search_.ledger().StartClock();
  working_since_ = std::chrono::steady_clock::now();
  earlier_evaluations_ = report().evaluations;
  // A checkpoint holds no test of its own generation: whether one is due depends on the stop rules.
  TestIfDue();
}

bool Run::Score(Candidates candidates, const std::atomic<bool>& interrupt) {
  if (low_rank_) candidates.set_mean(std::get<std::span<const float>>(Mean()));
  problem_.Prepare(candidates.generation());
  if (search_.collection() != nullptr) search_.set_context(problem_.Context());
  try {
    if (executor_->Score(candidates, outcomes_, interrupt)) {
      if (BreakOffAfterOverrun()) return false;
      Record(candidates);
      return true;
    }
  } catch (...) {
    KeepUnfinishedBest(candidates, outcomes_, Team::Alone());
    throw;
  }
  KeepUnfinishedBest(candidates, outcomes_, launch_.team);
  return false;
}

void Run::Record(const Candidates& candidates) {
  if (history_ && !journal_) history_->Add(candidates, outcomes_, search_.started_in_double());
  if (outcomes_.columns().trials && std::isnan(report().best_ever))
    last_cause_ = outcomes_.trial(0).cause;
}

void Run::KeepUnfinishedBest(const Candidates& candidates, const Outcomes& outcomes, Team& team) {
  if (!problem_.facts().seeks_best_point || candidates.given() || search_.noisy() ||
      search_.collection() != nullptr)
    return;
  std::string mine;
  if (const std::optional<std::size_t> row = search_.ranking().BestRow(outcomes)) {
    Append(mine, *row);
    AppendTrial(mine, outcomes.trial(*row));
  }
  const Requirements& requirements = search_.ranking().requirements();
  for (const std::string& theirs : team.ShareBytes(mine)) {
    if (theirs.empty()) continue;
    ByteReader reader(theirs);
    const auto member = reader.Take<std::size_t>();
    const Trial trial = TakeTrial(reader);
    if (!requirements.Better(requirements.QualityOf(trial), requirements.QualityOf(BestTrial())))
      continue;
    unfinished_trial_ = trial;
    unfinished_best_ = Point(search_.best());
    candidates.Sample(member, unfinished_best_.writable());
  }
}

ConstValues Run::Best() const {
  return unfinished_trial_ ? unfinished_best_.values() : search_.best();
}

Trial Run::BestTrial() const { return unfinished_trial_.value_or(search_.best_trial()); }

bool Run::BreakOffAfterOverrun() {
  const Ending ending = problem_.Overrun();
  if (ending.reason != StopReason::kNone) search_.ledger().BreakOff(ending);
  return ending.reason != StopReason::kNone;
}

void Run::Update() {
  updating_ = true;
  search_.Tell(outcomes_);
  try {
    search_.Update();
  } catch (...) {
    if (RulesOf(launch_.config()).users_code) {
      search_.TakeBack(outcomes_);
      updating_ = false;
    }
    throw;
  }
  problem_.Learn(outcomes_);
  updating_ = false;
}

bool Run::Step(const std::atomic<bool>& interrupt) {
  if (opening_) {
    const auto score = [&](const Candidates& given) -> const Outcomes* {
      return Score(given, interrupt) ? &outcomes_ : nullptr;
    };
    if (!opening_->Play(score)) return false;
    opening_.reset();
    if (report().stop_reason != StopReason::kNone) return true;
  }
  if (asynchronous_) return StepAsynchronously(interrupt);
  if (!Score(search_.candidates(), interrupt)) return false;
  Update();
  if (!advice_if_slow_.empty()) MentionSlowness();
  TestIfDue();
  return true;
}

void Run::TestIfDue() {
  const std::int64_t period = problem_.facts().test_every;
  if (period == 0) return;
  const auto mean = std::get<std::span<const float>>(Mean());
  const auto test = [&] {
    const auto start = std::chrono::steady_clock::now();
    TestScore score = problem_.Test(mean);
    working_since_ += std::chrono::steady_clock::now() - start;
    return score;
  };
  if (search_.ledger().TestIfDue(period, mean, test)) problem_.KeepAsBest();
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
          search_.ledger().BestTested(std::get<std::span<const float>>(mean))};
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
  // A checkpoint promises that the evaluations before it are on the disk.
  if (history_ && !journal_) history_->Sync();
  search_.Save(path, [&](CheckpointWriter& checkpoint) {
    problem_.Save(checkpoint);
    if (asynchronous_) asynchronous_->Save(checkpoint);
  });
}

void Run::Load(const std::filesystem::path& path) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(checkpoint);
  launch_.RequireSameProblem(saved, problem_.facts().layout, problem_.facts().checksum, path);
  search_.Load(saved, checkpoint, [&] {
    problem_.Load(checkpoint);
    if (asynchronous_) asynchronous_->Load(checkpoint);
  });
  search_.ledger().ForgiveFailures();
  opening_.reset();
}

}  // namespace saltus::internal
