#include "run/src/folder/generation_file.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iterator>
#include <utility>

#include "base/src/cells.h"
#include "base/src/errors.h"

namespace saltus::internal {
namespace {

struct Kept {
  std::uint64_t length = 0;
  std::int64_t last_row = 0;
};

// Rows that are added to a file which a spreadsheet has saved in its own way would not match.
void RequireOwnForm(const std::filesystem::path& path, std::string_view header) {
  std::ifstream file(path, std::ios::binary);
  std::string first;
  std::getline(file, first);
  if (first.starts_with(kByteOrderMark)) first.erase(0, kByteOrderMark.size());
  if (first.ends_with('\r')) first.pop_back();
  const std::istreambuf_iterator<char> end;
  if (header.starts_with(first) && std::find({file}, end, '"') == end) return;
  Refuse(
      "{} has been saved in another form, so rows cannot be added; save it with its own header, "
      "commas and decimal points, or move it away",
      path.string());
}

// The file's header and its whole rows before `generation`.
Kept ToKeep(const std::filesystem::path& path, std::int64_t generation) {
  std::ifstream file(path, std::ios::binary);
  Kept kept;
  for (std::string line; generation > 1 && std::getline(file, line) && !file.eof();
       kept.length += line.size() + 1) {
    std::int64_t row = 0;
    std::from_chars(line.data(), line.data() + line.size(), row);
    if (row >= generation) break;
    kept.last_row = std::max(kept.last_row, row);
  }
  return kept;
}

}  // namespace

GenerationFile::GenerationFile(const std::filesystem::path& path, std::string_view header,
                               std::int64_t generation)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  if (generation > 1) RequireOwnForm(path, header);
  const Kept kept = ToKeep(path, generation);
  last_kept_ = kept.last_row;
  file_.Truncate(kept.length);
  if (file_.Size() == 0) file_.Write(header);
}

void GenerationFile::Add(std::string_view row, double seconds) {
  constexpr double kFlushSeconds = 0.1;
  constexpr std::size_t kFlushBytes = 1 << 15;
  pending_ += row;
  if (seconds - flushed_at_ < kFlushSeconds && pending_.size() < kFlushBytes) return;
  flushed_at_ = seconds;
  Flush();
}

void GenerationFile::Sync() {
  Flush();
  file_.Sync();
}

void GenerationFile::Flush() {
  std::string rows;
  std::swap(rows, pending_);
  file_.Write(rows);
  pending_ = std::move(rows);
  pending_.clear();
}

}  // namespace saltus::internal
