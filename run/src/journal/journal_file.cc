#include "run/src/journal/journal_file.h"

#include <glog/logging.h>

#include <fcntl.h>
#include <google/protobuf/text_format.h>

#include <fstream>
#include <optional>
#include <string>

#include "base/src/errors.h"
#include "base/src/records.h"

namespace saltus::internal {
namespace {

using google::protobuf::TextFormat;

constexpr std::uint32_t kJournalVersion = 2;

std::string Stamp(std::string_view text) {
  return fmt::format("{:08x} ", Crc32(0, std::as_bytes(std::span(text))));
}

bool ParseLine(std::string_view line, pb::JournalRecord& record) {
  constexpr std::size_t kStampSize = 9;
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() <= kStampSize || !line.starts_with(Stamp(line.substr(kStampSize)))) return false;
  TextFormat::Parser parser;
  parser.AllowUnknownField(true);  // A newer header must get as far as its version.
  return parser.ParseFromString(std::string(line.substr(kStampSize)), &record);
}

struct JournalSummary {
  bool has_header = false;
  std::uint64_t length = 0;  // Of its whole lines.
  std::int64_t damaged_lines = 0;
};

// Calls `take` for each evaluation, until it gives false. Without a checksum, any problem will do.
JournalSummary ReadJournal(const std::filesystem::path& path,
                           std::optional<std::uint32_t> data_checksum,
                           FunctionRef<bool(const pb::JournalRecord&)> take) {
  JournalSummary summary;
  if (!std::filesystem::exists(path)) return summary;
  std::ifstream lines(path, std::ios::binary);
  if (!lines) ThrowFileError(errno, "read", path);
  pb::JournalRecord record;

  for (std::string line; std::getline(lines, line) && !lines.eof();
       summary.length += line.size() + 1) {
    if (!ParseLine(line, record)) {
      summary.damaged_lines += line.find_first_not_of(" \t\r") == std::string::npos ? 0 : 1;
    } else if (record.format_version() > kJournalVersion) {
      Refuse("{}: its format is {}, but this version of Saltus reads up to {}", path.string(),
             record.format_version(), kJournalVersion);
    } else if (record.has_format_version()) {
      summary.has_header = true;
    } else if (data_checksum && record.data_checksum() != *data_checksum) {
      Refuse("{} is from another problem: a template has changed; start a run in a new folder",
             path.string());
    } else if (!take(record)) {
      break;
    }
  }
  if (lines.bad()) ThrowFileError(EIO, "read", path);

  return summary;
}

}  // namespace

bool JournalIsEmpty(const std::filesystem::path& folder) {
  bool empty = std::filesystem::exists(folder / kJournalFile);
  ReadJournal(folder / kJournalFile, std::nullopt, [&](const pb::JournalRecord& /*record*/) {
    empty = false;
    return false;
  });
  return empty;
}

void RequireJournalOf(const std::filesystem::path& folder, std::uint32_t data_checksum) {
  ReadJournal(folder / kJournalFile, data_checksum,
              [](const pb::JournalRecord& /*record*/) { return false; });
}

JournalFile::JournalFile(const std::filesystem::path& path, std::uint32_t data_checksum,
                         FunctionRef<void(const pb::JournalRecord&)> take)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  const JournalSummary summary =
      ReadJournal(path, data_checksum, [&](const pb::JournalRecord& record) {
        take(record);
        return true;
      });
  damaged_lines_ = summary.damaged_lines;
  file_.Truncate(summary.length);
  if (summary.has_header) return;
  pb::JournalRecord header;
  header.set_format_version(kJournalVersion);

  Append(header);
  Sync();
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).Sync();
}

void JournalFile::Append(const pb::JournalRecord& record) {
  TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  CHECK(printer.PrintToString(record, &text));
  text.pop_back();  // A space.
  file_.Write(Stamp(text) + text + "\n");
}

}  // namespace saltus::internal
