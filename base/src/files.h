#ifndef SALTUS_BASE_SRC_FILES_H_
#define SALTUS_BASE_SRC_FILES_H_

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/src/function_ref.h"

namespace saltus::internal {

// Throws for a failed system call: std::invalid_argument if the path itself is at fault (it is
// missing, or a folder), otherwise std::system_error.
[[noreturn]] void ThrowFileError(int error, std::string_view action,
                                 const std::filesystem::path& path);

// Makes a system call again for as long as a signal interrupts it, and returns its result.
auto Uninterrupted(auto call) {
  for (;;) {
    if (const auto result = call(); result != -1 || errno != EINTR) return result;
  }
}

// An open file that no child process inherits. Every failure throws and names the path.
class File {
 public:
  // `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Fills `bytes`, unless the file ends first. Returns how many were read.
  std::size_t Read(std::span<std::byte> bytes);
  void Write(std::span<const std::byte> bytes);
  void Write(std::string_view text) { Write(std::as_bytes(std::span(text))); }
  void Seek(std::uint64_t offset);
  void Truncate(std::uint64_t size);
  void Sync();
  // False if another open file holds the lock, or the path now leads to another file. The lock
  // lasts until this one closes or the process dies.
  bool TryLock();

  std::uint64_t Size() const;
  // As it was opened.
  const std::filesystem::path& path() const { return path_; }
  // Whether that path still leads here: since then the file may have been renamed or removed, and
  // the process may have changed its folder.
  bool IsAtItsPath() const;
  // That path, or else the one that leads here now. Throws std::runtime_error if none does.
  std::filesystem::path CurrentPath() const;

 private:
  template <class Result>
  Result Check(Result result, std::string_view action) const;

  bool IsAt(const std::filesystem::path& path) const;

  std::filesystem::path path_;
  int descriptor_;
  bool locked_ = false;
};

// Refuses a path for output if a file is there that is not of this kind, such as a run's weights.
void RequireReplaceable(const std::filesystem::path& path, std::string_view extension);

inline constexpr std::string_view kPartialSuffix = ".partial";

// Writes beside `path`, syncs and renames, so that `path` is always either the old file or the
// whole new one. Of two writes to one path at once, the second fails.
void WriteAtomically(const std::filesystem::path& path, FunctionRef<void(File&)> write);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_FILES_H_
