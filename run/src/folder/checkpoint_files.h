#ifndef SALTUS_RUN_SRC_FOLDER_CHECKPOINT_FILES_H_
#define SALTUS_RUN_SRC_FOLDER_CHECKPOINT_FILES_H_

#include <glog/logging.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/records.h"
#include "run/src/loop/stepper.h"

// The checkpoints in a run folder, named generation-NNNNNNNNN.ckpt.
namespace saltus::internal {

// Newest first. Empty if there is no such folder.
std::vector<std::filesystem::path> ListCheckpoints(const std::filesystem::path& folder);

// What `read` gives for the newest checkpoint that it does not find damaged, if there is one.
template <class Read>
auto ReadNewestCheckpoint(const std::filesystem::path& folder, Read read)
    -> std::optional<decltype(read(folder))> {
  for (const std::filesystem::path& checkpoint : ListCheckpoints(folder)) {
    try {
      return read(checkpoint);
    } catch (const DamagedFile& error) {
      VLOG(1) << error.what();  // The user hears of it when the run is loaded.
    }
  }
  return std::nullopt;
}

// Saves, and only then removes all but the newest `keep`.
void SaveCheckpoint(const Stepper& stepper, const std::filesystem::path& folder, std::int64_t keep);

// Loads the newest checkpoint that is whole, says and returns which, and sets damaged newer ones
// aside. Refuses a folder that has only damaged ones, and then leaves it as it is.
std::filesystem::path LoadNewestCheckpoint(Stepper& stepper, const std::filesystem::path& folder,
                                           FunctionRef<void(const std::string&)> notify);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_CHECKPOINT_FILES_H_
