#ifndef SALTUS_RUN_SRC_FOLDER_FOLDER_LOCK_H_
#define SALTUS_RUN_SRC_FOLDER_FOLDER_LOCK_H_

#include <filesystem>
#include <optional>

#include "base/src/files.h"

namespace saltus::internal {

// Keeps other runs out of a folder, for as long as this object or its process lives.
class FolderLock {
 public:
  // Creates the folder. Refuses one that another run is using.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  // It follows a folder that is renamed, and holds if the process changes its own.
  std::filesystem::path path() const { return folder_.CurrentPath(); }

 private:
  // The first release locks only the folder. On NFS, other machines see only the lock on a file.
  File folder_;
  std::optional<File> file_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_FOLDER_LOCK_H_
