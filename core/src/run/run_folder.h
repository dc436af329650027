#ifndef SALTUS_CORE_SRC_RUN_RUN_FOLDER_H_
#define SALTUS_CORE_SRC_RUN_RUN_FOLDER_H_

#include <filesystem>
#include <optional>
#include <string_view>

#include "base/src/files.h"
#include "core/src/run/metrics_file.h"
#include "proto/src/settings.h"

namespace saltus::internal {

inline constexpr std::string_view kConfigFile = "config.txtpb";
inline constexpr std::string_view kMetricsFile = "metrics.csv";
inline constexpr std::string_view kWeightsFile = "weights.safetensors";
inline constexpr std::string_view kBestFile = "best.safetensors";

// The folder of a run, locked for as long as this object lives.
class RunFolder {
 public:
  // Refuses a folder that holds a run or that another run is using. Make it only after every other
  // check, so that bad input leaves nothing behind.
  RunFolder(const std::filesystem::path& path, const Settings& settings);

  const std::filesystem::path& path() const { return lock_.path(); }
  MetricsFile& metrics() { return *metrics_; }

 private:
  File lock_;
  std::optional<MetricsFile> metrics_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_RUN_FOLDER_H_
