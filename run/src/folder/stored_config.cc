#include "run/src/folder/stored_config.h"

#include <glog/logging.h>

#include "base/src/errors.h"
#include "proto/src/checkpoint.h"
#include "proto/src/complete.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/journal/journal_file.h"

namespace saltus::internal {

namespace fs = std::filesystem;

Config LoadRunConfig(const fs::path& folder) {
  if (!fs::exists(folder / kConfigFile))
    Refuse("{} is not a run folder: it has no {}", folder.string(), kConfigFile);
  return LoadConfig(folder / kConfigFile);
}

std::optional<StoredConfig> FindStoredConfig(const fs::path& folder) {
  const std::vector<fs::path> checkpoints = ListCheckpoints(folder);
  for (const fs::path& checkpoint : checkpoints) {
    try {
      const Settings saved =
          Complete(Settings::Of(CheckpointReader(checkpoint).config()), Use::kAsSaved);
      return StoredConfig{saved.ToConfig(), checkpoint.string()};
    } catch (const DamagedFile& error) {
      VLOG(1) << error.what();  // The user hears of it when the run is loaded.
    }
  }
  if (!checkpoints.empty() || !fs::exists(folder / kConfigFile) || JournalIsEmpty(folder))
    return std::nullopt;
  // A person may have typed it, so it is not completed: some defaults depend on the caller.
  return StoredConfig{LoadRunConfig(folder), (folder / kConfigFile).string()};
}

}  // namespace saltus::internal
