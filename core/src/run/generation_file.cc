#include "core/src/run/generation_file.h"

#include <fcntl.h>

#include <charconv>
#include <fstream>
#include <utility>

namespace saltus::internal {
namespace {

// The length of the file's header and of its whole rows before `generation`.
std::uint64_t LengthToKeep(const std::filesystem::path& path, std::int64_t generation) {
  std::ifstream file(path, std::ios::binary);
  std::uint64_t length = 0;
  for (std::string line; generation > 1 && std::getline(file, line) && !file.eof();
       length += line.size() + 1) {
    std::int64_t row = 0;
    std::from_chars(line.data(), line.data() + line.size(), row);
    if (row >= generation) break;
  }
  return length;
}

}  // namespace

GenerationFile::GenerationFile(const std::filesystem::path& path, std::string_view header,
                               std::int64_t generation)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  file_.Truncate(LengthToKeep(path, generation));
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
