#ifndef SALTUS_RUN_SRC_FOLDER_RUN_FOLDER_H_
#define SALTUS_RUN_SRC_FOLDER_RUN_FOLDER_H_

#include <chrono>
#include <filesystem>
#include <optional>
#include <string_view>

#include "base/src/files.h"
#include "core/src/weights/safetensors.h"
#include "proto/src/paths.h"
#include "run/src/folder/folder_lock.h"
#include "run/src/folder/metrics.h"
#include "run/src/folder/stored_config.h"
#include "run/src/loop/launch.h"
#include "run/src/loop/stepper.h"

namespace saltus::internal {

inline constexpr std::string_view kBestFile = "best.safetensors";

// The folder of a run, locked for as long as this object lives.
class RunFolder {
 public:
  // Loads the stepper, if the run resumes. Refuses a folder that another run is using, or that
  // holds a run which may not or cannot be resumed. Make it only after every other check, so that
  // bad input leaves nothing behind.
  RunFolder(const Launch& launch, Stepper& stepper);

  // Adds the stepper's report to the metrics, if they lack it, and saves a checkpoint if one is
  // due. Returns whether one was.
  bool Record();
  // Saves a checkpoint, unless the newest is of this state already.
  void Checkpoint();
  // Call it when a save has ended, so that a slow one leaves the search its time.
  void RestartInterval() { saved_at_ = std::chrono::steady_clock::now(); }

  std::filesystem::path path() const { return lock_.path(); }
  // The checkpoint that the run resumed from, or an empty path.
  const std::filesystem::path& loaded() const { return loaded_; }

 private:
  void RefuseAnyRun() const;
  void RequireRestartable(const Settings& settings) const;
  void AddMetrics();

  FolderLock lock_;
  std::filesystem::path loaded_;
  pb::CheckpointConfig config_;
  Stepper& stepper_;
  std::optional<Metrics> metrics_;
  std::int64_t recorded_generation_ = 0;
  std::int64_t saved_generation_ = -1;
  std::chrono::steady_clock::time_point saved_at_ = std::chrono::steady_clock::now();
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_RUN_FOLDER_H_
