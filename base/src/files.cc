#include "base/src/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/src/errors.h"
#include "base/src/system.h"

namespace saltus::internal {

void ThrowFileError(int error, std::string_view action, const std::filesystem::path& path) {
  const std::string what = fmt::format("cannot {} {}", action, path.string());
  if (error == ENOENT || error == EISDIR || error == ENOTDIR || error == ENAMETOOLONG) {
    Refuse("{}: {}", what, std::generic_category().message(error));
  }
  throw std::system_error(error, std::generic_category(), what);
}

template <class Result>
Result File::Check(Result result, std::string_view action) const {
  if (result < 0) ThrowFileError(errno, action, path_);
  return result;
}

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)),
      descriptor_(Check(open(path_.c_str(), flags | O_CLOEXEC, 0666), "open")) {}

File::~File() {
  if (locked_) flock(descriptor_, LOCK_UN);  // A forked child would hold it on.
  close(descriptor_);
}

std::size_t File::Read(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const auto count =
        Check(Uninterrupted([&] { return read(descriptor_, &bytes[done], bytes.size() - done); }),
              "read");
    if (count == 0) break;
    done += count;
  }
  return done;
}

void File::Write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    bytes = bytes.subspan(Check(
        Uninterrupted([&] { return write(descriptor_, bytes.data(), bytes.size()); }), "write"));
  }
}

void File::Seek(std::uint64_t offset) {
  Check(lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET), "seek in");
}

void File::Truncate(std::uint64_t size) {
  Check(ftruncate(descriptor_, static_cast<off_t>(size)), "cut");
}

void File::Sync() {
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  if (fsync(descriptor_) == 0) return;
  const int error = errno;
  if (error != EINVAL || !std::filesystem::is_directory(path_))
    ThrowFileError(error, "sync", path_);
}

bool File::TryLock() {
  // A file system without locks, as on some clusters, must not prevent a run.
  locked_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  return locked_ && IsAtItsPath();
}

bool File::IsAt(const std::filesystem::path& path) const {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor_, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

bool File::IsAtItsPath() const { return IsAt(path_); }

std::filesystem::path File::CurrentPath() const {
  if (IsAtItsPath()) return path_;
  std::filesystem::path now = std::filesystem::read_symlink(LinkToDescriptor(descriptor_));
  if (!IsAt(now)) throw std::runtime_error(path_.string() + " was removed while it was in use");
  return now;
}

std::uint64_t File::Size() const {
  struct stat status {};
  Check(fstat(descriptor_, &status), "inspect");
  return status.st_size;
}

void RequireReplaceable(const std::filesystem::path& path, std::string_view extension) {
  if (std::filesystem::exists(path) && path.extension() != extension &&
      !std::filesystem::is_empty(path))
    Refuse("{} exists, and is not replaced because its name does not end in {}", path.string(),
           extension);
}

void WriteAtomically(const std::filesystem::path& path, FunctionRef<void(File&)> write) {
  const std::filesystem::path partial = path.string().append(kPartialSuffix);
  File file(partial, O_WRONLY | O_CREAT);
  if (!file.TryLock())
    throw std::runtime_error("cannot write " + path.string() + ": another save to it is under way");
  try {
    file.Truncate(0);
    write(file);
    file.Sync();
    if (std::rename(partial.c_str(), path.c_str()) != 0) ThrowFileError(errno, "replace", path);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).Sync();
}

}  // namespace saltus::internal
