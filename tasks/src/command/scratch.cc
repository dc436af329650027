#include "tasks/src/command/scratch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glog/logging.h>

#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/src/files.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

fs::path MakeUnique(const fs::path& prefix) {
  std::string name = prefix.string() + "-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(),
                            "cannot create the scratch folder " + name);
  return name;
}

fs::path MakeRoot(const fs::path& run_folder) {
  if (run_folder.empty()) return MakeUnique(fs::absolute(fs::temp_directory_path()) / "saltus");
  fs::path root = fs::absolute(run_folder) / "saltus-scratch";
  Scratch::Discard(root);  // What a killed run left.
  fs::create_directory(root);
  return root;
}

}  // namespace

Scratch::Scratch(fs::path run_folder, std::int64_t keep_failed)
    : run_folder_(std::move(run_folder)), keep_failed_(run_folder_.empty() ? 0 : keep_failed) {}

Scratch::~Scratch() {
  try {
    if (root_) Discard(root_->CurrentPath());
  } catch (const std::runtime_error& gone) {
    VLOG(1) << gone.what();
  }
}

fs::path Scratch::Make(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!root_) root_.emplace(MakeRoot(run_folder_), O_RDONLY | O_DIRECTORY);
  RequireInPlace();
  return MakeUnique(root_->path() / name);
}

void Scratch::RequireInPlace() const {
  if (!root_ || root_->IsAtItsPath()) return;
  throw std::runtime_error(fmt::format("the run folder has moved to {}; resume the run there",
                                       root_->CurrentPath().parent_path().string()));
}

void Scratch::Discard(const fs::path& folder) {
  std::error_code stuck;
  fs::remove_all(folder, stuck);
  if (!stuck) return;
  // The command may have made folders read-only.
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, stuck);
  for (fs::recursive_directory_iterator entry(folder, stuck), end; entry != end;
       entry.increment(stuck)) {
    if (!entry->is_symlink(stuck) && entry->is_directory(stuck))
      fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add, stuck);
  }
  fs::remove_all(folder, stuck);
}

fs::path Scratch::KeepFailed(const fs::path& folder, const std::string& cause,
                             const ProcessResult& process, const std::string& replay) {
  const std::lock_guard lock(mutex_);
  const fs::path failed = run_folder_ / "failed";
  if (keep_failed_ > 0) fs::create_directory(failed);
  if (keep_failed_ == 0 || std::distance(fs::directory_iterator(failed), {}) >= keep_failed_) {
    keep_failed_ = 0;
    Discard(folder);
    return {};
  }
  fs::path kept = failed / folder.filename();
  fs::create_directory(folder);  // The command may have removed it.
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
  fs::rename(folder, kept);
  const auto write = [&](const char* name, std::string_view text) {
    Discard(kept / name);
    File(kept / name, O_WRONLY | O_CREAT | O_EXCL).Write(text);
  };
  write("saltus-cause.txt", cause + "\n");
  write("saltus-stdout.txt", process.output.tail());
  write("saltus-stderr.txt", process.errors.tail());
  write("saltus-replay.sh", replay);
  fs::permissions(kept / "saltus-replay.sh", fs::perms::owner_exec, fs::perm_options::add);
  return kept;
}

}  // namespace saltus::internal
