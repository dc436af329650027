#include "run/src/folder/run_folder.h"

#include <glog/logging.h>

#include <algorithm>

#include "base/src/errors.h"
#include "proto/src/checkpoint.h"
#include "proto/src/comparison.h"
#include "proto/src/complete.h"
#include "proto/src/text_format.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/journal/journal.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

// A config that a person wrote or edited is copied, because its comments would be lost.
void KeepIfTyped(const fs::path& config) {
  if (!fs::exists(config)) return;
  const std::string text = ReadConfigFile(config);
  try {
    if (ParseConfig(text).ToText() == text) return;
  } catch (const std::invalid_argument& error) {
    VLOG(1) << config << " cannot be read: " << error.what();
  }
  WriteAtomically(config.string() + ".typed", [&](File& file) { file.Write(text); });
}

bool SameButForThreads(pb::Config saved, const pb::Config& now) {
  saved.set_threads(now.threads());
  return saved.SerializeAsString() == now.SerializeAsString();
}

// A rate that was once given by --set is easily forgotten.
void NoticeNewRate(const pb::Config& saved, const Launch& launch) {
  const double before = saved.optimizer().learning_rate();
  if (const double now = launch.config().optimizer().learning_rate(); now != before)
    launch.Notify(fmt::format("the learning rate was {}, and is {} from here on", before, now));
}

}  // namespace

RunFolder::RunFolder(const Launch& launch, Stepper& stepper)
    : lock_(launch.folder()), config_(launch.config().checkpoint()), stepper_(stepper) {
  // A stepper that expects a checkpoint has no start. One that does not may find that another run
  // has saved one since.
  if (launch.will_load || (launch.options.resume && !ListCheckpoints(path()).empty())) {
    loaded_ = LoadNewestCheckpoint(stepper, path(),
                                   [&](const std::string& message) { launch.Notify(message); });
    const Settings saved =
        Complete(Settings::Of(CheckpointReader(loaded_).config()), Use::kAsSaved);
    // Even with no generation to add, the next resume must find the settings that have changed.
    if (SameButForThreads(saved.message, launch.config()))
      saved_generation_ = stepper.report().generation;
    RestartInterval();
    NoticeNewRate(saved.message, launch);
  } else if (launch.options.resume && fs::exists(path() / kConfigFile)) {
    RequireRestartable(launch.settings);
  } else {
    RefuseAnyRun();
  }
  KeepIfTyped(path() / kConfigFile);
  WriteAtomically(path() / kConfigFile, [&](File& file) { file.Write(launch.config_text); });
  // The checkpoint's own row is written anew, since only a run's last generation is always tested.
  metrics_.emplace(path(), launch.config(), stepper);
  recorded_generation_ = std::max<std::int64_t>(stepper.report().generation - 1, 0);
  if (metrics_->last_kept() < recorded_generation_) {
    launch.Notify(fmt::format(
        "{} has lost its rows for generations {} to {}; the run goes on without them",
        (path() / kMetricsFile).string(), metrics_->last_kept() + 1, recorded_generation_));
  }
}

void RunFolder::RefuseAnyRun() const {
  std::vector<fs::path> signs = ListCheckpoints(path());
  for (const std::string_view name : {kConfigFile, kMetricsFile, kWeightsFile, kBestFile,
                                      kVariablesFile, kJournalFile, kEvaluationsFile, kMeritsFile})
    signs.push_back(path() / name);
  for (const fs::path& sign : signs) {
    if (!fs::exists(sign)) continue;
    Refuse(
        "{} already holds a run ({} is there), which is never overwritten; resume it, or choose "
        "another folder",
        path().string(), sign.filename().string());
  }
}

// A run that ended before its first checkpoint starts again, and if its journal shows that
// nothing was evaluated, with any config.
void RunFolder::RequireRestartable(const Settings& settings) const {
  if (fs::exists(path() / kWeightsFile)) {
    Refuse(
        "cannot resume {}: it has weights but no checkpoint; a new run can start from them with "
        "start_weights",
        path().string());
  }
  if (JournalIsEmpty(path())) return;
  const fs::path config = path() / kConfigFile;
  RequireResumable(Complete(Settings::Of(LoadConfig(config)), Use::kAsSaved).message, settings,
                   config.string());
}

void RunFolder::AddMetrics() {
  if (stepper_.report().generation == recorded_generation_) return;
  recorded_generation_ = stepper_.report().generation;
  metrics_->Add();
}

bool RunFolder::Record() {
  AddMetrics();
  const Report& report = stepper_.report();
  const bool counted =
      config_.has_every_generations() && report.generation % config_.every_generations() == 0;
  const std::chrono::duration<double> unsaved = std::chrono::steady_clock::now() - saved_at_;
  const bool due = report.generation > 0 && (counted || unsaved.count() >= config_.every_seconds());
  if (due) Checkpoint();
  return due;
}

void RunFolder::Checkpoint() {
  // A checkpoint promises that the rows before it are on the disk.
  AddMetrics();
  metrics_->Sync();
  if (stepper_.report().generation == saved_generation_) return;
  SaveCheckpoint(stepper_, path(), config_.keep());
  saved_generation_ = stepper_.report().generation;
}

}  // namespace saltus::internal
