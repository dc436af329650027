#ifndef SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_
#define SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/src/errors.h"
#include "proto/src/checkpoint.h"
#include "proto/src/complete.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/journal/journal_file.h"
#include "saltus/config.h"

namespace saltus::internal {

inline constexpr std::string_view kConfigFile = "config.txtpb";

// The config in a run folder. Refuses a folder that has none.
inline Config LoadRunConfig(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kConfigFile))
    Refuse("{} is not a run folder: it has no {}", folder.string(), kConfigFile);
  return LoadConfig(folder / kConfigFile);
}

struct StoredConfig {
  Config config;
  std::string source;  // The file that it is from.
};

// The config that a resume in this folder inherits from: that of the newest checkpoint that can be
// read, or before the first checkpoint kConfigFile. There is none if the run may start afresh.
inline std::optional<StoredConfig> FindStoredConfig(const std::filesystem::path& folder) {
  auto newest = ReadNewestCheckpoint(folder, [](const std::filesystem::path& checkpoint) {
    const Settings saved =
        Complete(Settings::Of(CheckpointReader(checkpoint).config()), Use::kAsSaved);
    return StoredConfig{saved.ToConfig(), checkpoint.string()};
  });
  if (newest) return newest;
  if (!ListCheckpoints(folder).empty() || !std::filesystem::exists(folder / kConfigFile) ||
      JournalIsEmpty(folder))
    return std::nullopt;
  // A person may have typed it, so it is not completed: some defaults depend on the caller.
  Settings typed = Settings::Of(LoadRunConfig(folder));
  if (!typed.message.has_revision()) typed.message.set_revision(1);
  return StoredConfig{typed.ToConfig(), (folder / kConfigFile).string()};
}

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_
