#include "run/src/csv/csv_file.h"

#include <fcntl.h>

#include <algorithm>

#include "base/src/cells.h"
#include "base/src/errors.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kReadBytes = 1 << 20;
constexpr std::size_t kLongestHead = 16 * kReadBytes;

}  // namespace

CsvFile::CsvFile(const std::filesystem::path& path, std::span<const std::string> names)
    : file_(path, O_RDONLY) {
  while (more_ && text_.size() < kLongestHead && SkipLines(text_, kHeadLines).empty()) ReadMore();
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  if (text_.find('\0') != std::string::npos) {
    Refuse("{}: it is not UTF-8 text, but perhaps UTF-16 or a workbook; save it as CSV UTF-8",
           path.string());
  }
  dialect_ = FindDialect(Head(), names);
  if (dialect_.header_line == 0)
    Refuse("{}: there is no header in its first {} lines, or 16 MiB", path.string(), kHeadLines);
}

void CsvFile::ReadMore() {
  const std::size_t before = text_.size();
  text_.resize(before + kReadBytes);
  text_.resize(before + file_.Read(std::as_writable_bytes(std::span(text_).subspan(before))));
  more_ = text_.size() == before + kReadBytes;
}

std::string_view CsvFile::Head() const {
  return std::string_view(text_).substr(0, more_ ? text_.find_last_of("\r\n") + 1 : text_.size());
}

std::vector<ColumnSurvey> CsvFile::Survey(std::span<const std::size_t> columns) const {
  return SurveyColumns(Head(), dialect_, columns);
}

DecimalMark CsvFile::MarkOf(std::span<const std::size_t> columns) const {
  return FindDecimalMark(Survey(columns));
}

double CsvFile::GuessRows() const {
  const auto lines = static_cast<double>(std::count(text_.begin(), text_.end(), '\n'));
  return lines * static_cast<double>(file_.Size()) / static_cast<double>(2 * text_.size());
}

void CsvFile::ReadRows(const std::function<void(const CsvRow&)>& take) {
  CsvParser parser(dialect_.separator, /*strict=*/true, dialect_.header_line,
                   [&](const CsvRow& row) {
                     if (row.line > dialect_.header_line) take(row);
                   });
  const auto require = [&](std::string_view problem) {
    if (!problem.empty()) Refuse("{}: line {}: {}", file_.path().string(), parser.line(), problem);
  };
  require(parser.Feed(SkipLines(text_, dialect_.header_line - 1)));
  while (more_) {
    text_.clear();
    ReadMore();
    require(parser.Feed(text_));
  }
  require(parser.Finish());
}

}  // namespace saltus::internal
