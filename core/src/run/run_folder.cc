#include "core/src/run/run_folder.h"

#include <fcntl.h>

#include <system_error>

#include "base/src/errors.h"
#include "proto/src/text_format.h"

namespace saltus::internal {
namespace {

const std::filesystem::path& Created(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) ThrowFileError(error.value(), "create the run folder", path);
  return path;
}

}  // namespace

RunFolder::RunFolder(const std::filesystem::path& path, const Settings& settings)
    : lock_(Created(path), O_RDONLY | O_DIRECTORY) {
  if (!lock_.TryLock()) Refuse("the run folder {} is in use by another run", path.string());
  for (const std::string_view name : {kConfigFile, kMetricsFile, kWeightsFile, kBestFile}) {
    if (std::filesystem::exists(path / name)) {
      Refuse(
          "{} already holds a run ({} is there), which is never overwritten; choose another folder",
          path.string(), name);
    }
  }
  WriteAtomically(path / kConfigFile, [&](File& file) { file.Write(PrintText(settings.message)); });
  metrics_.emplace(path / kMetricsFile);
}

}  // namespace saltus::internal
