#ifndef SALTUS_RUN_SRC_JOURNAL_JOURNAL_FILE_H_
#define SALTUS_RUN_SRC_JOURNAL_JOURNAL_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/src/files.h"
#include "base/src/function_ref.h"
#include "saltus_private/checkpoint.pb.h"

namespace saltus::internal {

inline constexpr std::string_view kJournalFile = "journal.txt";

// These read only as far as the first evaluation, and refuse a newer format.
// Whether a run folder has a journal, in which nothing is yet.
bool JournalIsEmpty(const std::filesystem::path& folder);
// Refuses a journal that has evaluations of a problem with another checksum.
void RequireJournalOf(const std::filesystem::path& folder, std::uint32_t data_checksum);

// Records, one to a line and each with a checksum of its own, so damage costs only the lines that
// it touches. docs/commands.md gives the format.
class JournalFile {
 public:
  // Reads the file first, and drops a last line that is cut short.
  JournalFile(const std::filesystem::path& path, std::uint32_t data_checksum,
              FunctionRef<void(const pb::JournalRecord&)> take);

  void Append(const pb::JournalRecord& record);
  // Puts all that was appended on the disk. Any thread may call it at any time.
  void Sync() { file_.Sync(); }

  std::int64_t damaged_lines() const { return damaged_lines_; }

 private:
  File file_;
  std::int64_t damaged_lines_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_JOURNAL_FILE_H_
