#include "run/src/weightless/weightless_stepper.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "base/src/records.h"
#include "core/src/engine/fingerprint.h"
#include "proto/src/paths.h"
#include "run/src/loop/shared_file.h"

namespace saltus::internal {

WeightlessStepper::WeightlessStepper(const Launch& launch, const PlanState& plan,
                                     std::function<TestScore()> test)
    : launch_(launch),
      plan_(plan),
      test_(std::move(test)),
      ledger_(launch.config(), launch.config().population(), launch.team),
      steps_(plan) {
  ledger_.report().sigma = plan.SigmaAt(0);
}

void WeightlessStepper::SetKeeper(WeightKeeper keeper) {
  if (!keeper.apply) Refuse("WeightKeeper::apply is an empty function");
  if (launch_.config().task().module().snapshot_every() > 0) {
    launch_.settings.RejectIf(!launch_.team.Any(keeps_files()), "task.module.snapshot_every",
                              "needs a run folder");
    launch_.settings.RejectIf(!keeper.save || !keeper.load, "task.module.snapshot_every",
                              "needs WeightKeeper::save and WeightKeeper::load");
  }
  launch_.team.RequireSame(Identity(launch_.config(), plan_.layout, {}, {}),
                           "the names or shapes of the tensors that they train");
  launch_.team.RequireSame(keeper.checksum,
                           "their start weights; build the model with one seed on all ranks");
  keeper_ = std::move(keeper);
}

void WeightlessStepper::Start() {
  if (loaded_) Replay(*loaded_);
  started_ = true;
  ledger_.StartClock();
  TestIfDue();
}

void WeightlessStepper::Replay(const SavedLog& saved) {
  Team& team = launch_.team;
  const std::filesystem::path snapshot =
      team.Any(!keeper_.load) || !team.leads()
          ? ""
          : saved.FindSnapshot(launch_.folder(), saved.generations());
  if (team.Any(!snapshot.empty())) {
    snapshot_ = saved.record.snapshot();
    ShareFile(team, snapshot, keeper_.load);
    if (team.leads()) keeper_.load(snapshot);
  } else if (saved.record.has_snapshot()) {
    launch_.Notify("the run's snapshot is missing or damaged, so it is replayed from its start");
  }
  if (saved.generations() == 0) return;
  const auto replay = [&](const std::filesystem::path& file) {
    steps_taken_ =
        ReplayMerits(file, steps_, launch_.config().population(),
                     snapshot_ ? snapshot_->generation() : 0, saved.generations(), keeper_);
  };
  const std::filesystem::path file = team.leads() ? launch_.folder() / kMeritsFile : "";
  ShareFile(team, file, replay);
  if (team.leads()) replay(file);
}

bool WeightlessStepper::TryStep(std::span<const double> merits) {
  const std::optional<WeightStep> step = steps_.Make(report().generation, steps_taken_ + 1, merits);
  const bool taken = step && keeper_.apply(*step);
  launch_.team.RequireSame(taken ? 1 : 0, "whether a step is too large for their weights");
  if (taken) ++steps_taken_;
  return taken;
}

void WeightlessStepper::Count(const Merits& merits) {
  Report& report = ledger_.report();
  report.evaluations += std::ssize(merits.values);
  report.failures += merits.failures;
  report.fitness_mean = merits.mean;
  report.fitness_best = merits.best;
  report.sigma = plan_.SigmaAt(report.generation);
  const double sign = GoalSign(launch_.config());
  report.best_ever = sign * std::fmax(sign * report.best_ever, sign * merits.best);
  Streaks& streaks = ledger_.streaks();
  streaks = std::isnan(merits.best) ? Streaks{.failed = streaks.failed + 1}
                                    : Streaks{.flat = merits.flat ? streaks.flat + 1 : 0};
}

bool WeightlessStepper::Step(const std::atomic<bool>& interrupt) {
  Merits merits = std::exchange(merits_, std::nullopt).value();
  if (launch_.team.Any(interrupt)) return false;
  Ending ending;
  if (Steps::Moves(merits.values) && !TryStep(merits.values)) {
    ending.reason = StopReason::kDiverged;
    std::ranges::fill(merits.values, kNoValue);  // So a replay takes no step either.
  } else if (plan_.SigmaAt(report().generation + 1) < kSmallestSigma) {
    ending.reason = StopReason::kConverged;
  }
  Count(merits);
  if (keeps_files()) {
    unsaved_.insert(unsaved_.end(), merits.values.begin(), merits.values.end());
    log_checksum_ = Crc32(log_checksum_, std::as_bytes(std::span(merits.values)));
  }
  ledger_.EndGeneration(ending, {}, launch_.config().population());
  SnapshotIfDue();
  TestIfDue();
  return true;
}

void WeightlessStepper::SnapshotIfDue() {
  const std::int64_t period = launch_.config().task().module().snapshot_every();
  if (keeps_files() && period > 0 && report().generation % period == 0)
    snapshot_ = WriteSnapshot(launch_.folder(), report().generation, keeper_);
}

void WeightlessStepper::TestIfDue() {
  if (const std::int64_t period = launch_.config().task().module().test_every(); period > 0)
    ledger_.TestIfDue(period, {}, test_);
}

void WeightlessStepper::Tidy(const std::filesystem::path& folder) const {
  RemoveOtherSnapshots(folder, snapshot_ ? snapshot_->generation() : -1);
}

void WeightlessStepper::Save(const std::filesystem::path& path) const {
  // A checkpoint promises that the merits before it are on the disk.
  AppendMerits(path.parent_path() / kMeritsFile,
               report().generation * launch_.config().population() - unsaved_.size(), unsaved_);
  unsaved_.clear();
  pb::SearchRecord counters;
  ledger_.Describe(counters);
  counters.set_data_checksum(keeper_.checksum);
  const auto write = [&](CheckpointWriter& checkpoint) {
    checkpoint.BeginSection(kLogSection);
    pb::Record record;
    pb::WeightlessRecord& log = *record.mutable_weightless();
    log.set_log_checksum(log_checksum_);
    steps_.Describe(log);
    if (snapshot_) *log.mutable_snapshot() = *snapshot_;
    checkpoint.Write(record);
    ledger_.SaveBestTested(checkpoint);
  };
  WriteRun(path, pb::HeaderRecord::WEIGHTLESS, launch_.settings, counters, plan_.layout, write);
}

void WeightlessStepper::Load(const std::filesystem::path& path) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::WEIGHTLESS);
  SavedLog saved(checkpoint);
  launch_.RequireSameProblem(saved.search, plan_.layout, saved.search.record.data_checksum(), path);
  saved.RequireStart(keeper_.checksum, path.parent_path());
  if (launch_.team.leads()) saved.RequireRowsIn(path.parent_path());
  steps_.Load(saved.record, saved.generations(), checkpoint);
  ledger_.Load(saved.search.record, saved.search.settings.message, checkpoint, 0,
               launch_.config().population());
  checkpoint.Finish();
  ledger_.ForgiveFailures();
  log_checksum_ = saved.record.log_checksum();
  loaded_ = std::move(saved);
}

}  // namespace saltus::internal
