#ifndef SALTUS_TASKS_SRC_COMMAND_SCRATCH_H_
#define SALTUS_TASKS_SRC_COMMAND_SCRATCH_H_

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "base/src/files.h"
#include "tasks/src/command/process.h"

namespace saltus::internal {

// The folders in which a command runs: under saltus-scratch/ in the run folder, or without one
// among the temporary files. Nothing is touched before the first Make. Thread-safe.
class Scratch {
 public:
  Scratch(std::filesystem::path run_folder, std::int64_t keep_failed);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // A new folder whose name starts so.
  std::filesystem::path Make(const std::string& name);
  static void Discard(const std::filesystem::path& folder);
  // Throws std::runtime_error if the run folder has moved, because commands are told its path.
  void RequireInPlace() const;
  // Moves it to failed/ in the run folder, with the end of its output and the script that
  // replays it, and returns its new path. Past the limit, or without a run folder, it is discarded
  // and the path is empty.
  std::filesystem::path KeepFailed(const std::filesystem::path& folder, const std::string& cause,
                                   const ProcessResult& process, const std::string& replay);

 private:
  std::filesystem::path run_folder_;
  std::int64_t keep_failed_;
  std::mutex mutex_;
  std::optional<File> root_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_SCRATCH_H_
