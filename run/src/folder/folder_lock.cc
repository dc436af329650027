#include "run/src/folder/folder_lock.h"

#include <fcntl.h>
#include <glog/logging.h>

#include <stdexcept>
#include <string_view>
#include <system_error>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kLockFile = "saltus.lock";

const std::filesystem::path& Created(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) ThrowFileError(error.value(), "create the run folder", folder);
  return folder;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder)
    : folder_(Created(folder), O_RDONLY | O_DIRECTORY) {
  if (!folder_.TryLock() || !file_.emplace(folder / kLockFile, O_WRONLY | O_CREAT).TryLock())
    Refuse("the run folder {} is in use by another run", folder.string());
}

FolderLock::~FolderLock() {
  try {
    std::filesystem::remove(path() / kLockFile);
  } catch (const std::runtime_error& gone) {
    VLOG(1) << gone.what();
  }
}

}  // namespace saltus::internal
