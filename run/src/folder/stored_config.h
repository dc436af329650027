#ifndef SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_
#define SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "saltus/config.h"

namespace saltus::internal {

inline constexpr std::string_view kConfigFile = "config.txtpb";

// The config in a run folder. Refuses a folder that has none.
Config LoadRunConfig(const std::filesystem::path& folder);

struct StoredConfig {
  Config config;
  std::string source;  // The file that it is from.
};

// The config that a resume in this folder inherits from: that of the newest checkpoint that can be
// read, or before the first checkpoint kConfigFile. There is none if the run may start afresh.
std::optional<StoredConfig> FindStoredConfig(const std::filesystem::path& folder);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_STORED_CONFIG_H_
