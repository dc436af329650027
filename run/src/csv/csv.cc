#include "run/src/csv/csv.h"

#include <algorithm>

#include "run/src/csv/numbers.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kLongestRow = std::size_t{16} << 20;

std::string_view Trimmed(std::string_view cell) {
  constexpr std::string_view kNoBreak = "\u00A0";
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!cell.empty() && (blank(cell.front()) || cell.starts_with(kNoBreak)))
    cell.remove_prefix(blank(cell.front()) ? 1 : kNoBreak.size());
  while (!cell.empty() && (blank(cell.back()) || cell.ends_with(kNoBreak)))
    cell.remove_suffix(blank(cell.back()) ? 1 : kNoBreak.size());
  return cell;
}

}  // namespace

std::string_view SkipLines(std::string_view text, std::int64_t count) {
  for (; count > 0; --count) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return text;
}

CsvParser::CsvParser(char separator, bool strict, std::int64_t first_line,
                     std::function<void(const CsvRow&)> take)
    : take_(std::move(take)), line_(first_line) {
  csv_init(&parser_, CSV_REPALL_NL | (strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 16);
}

CsvParser::~CsvParser() { csv_free(&parser_); }

void CsvParser::OnCell(void* text, std::size_t size, void* self) noexcept {
  CsvParser& parser = *static_cast<CsvParser*>(self);
  try {
    parser.text_.append(static_cast<const char*>(text), size);
    parser.ends_.push_back(parser.text_.size());
  } catch (...) {
    parser.error_ = std::current_exception();
  }
}

void CsvParser::OnRowEnd(int terminator, void* self) noexcept {
  CsvParser& parser = *static_cast<CsvParser*>(self);
  try {
    if (!parser.error_) parser.EndRow(terminator);
  } catch (...) {
    parser.error_ = std::current_exception();
  }
}

void CsvParser::EndRow(int terminator) {
  const bool second_half = after_return_ && terminator == '\n' && ends_.empty();
  after_return_ = terminator == '\r';
  if (second_half) return;
  cells_.clear();
  bool blank = true;
  for (std::size_t begin = 0; const std::size_t end : ends_) {
    cells_.push_back(Trimmed(std::string_view(text_).substr(begin, end - begin)));
    blank &= cells_.back().empty();
    begin = end;
  }
  if (!blank) take_({line_, cells_, after_blank_});
  after_blank_ = blank;
  ++line_;
  if (text_.find('\n') != std::string::npos || text_.find('\r') != std::string::npos) {
    text_ += ' ';
    for (std::string_view rest = text_; !(rest = SkipLines(rest, 1)).empty();) ++line_;
  }
  text_.clear();
  ends_.clear();
}

std::string_view CsvParser::Problem(bool failed) {
  if (error_) std::rethrow_exception(error_);
  if (failed && csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  if (failed) {
    return "a quote is misplaced or never closed; a cell that starts with a quote must end with "
           "one, "
           "and have any quote inside it doubled";
  }
  if (csv_get_buffer_size(&parser_) + text_.size() + ends_.size() > kLongestRow)
    return "the row is longer than 16 MiB, or has a quote that is never closed";
  return "";
}

std::string_view CsvParser::Feed(std::string_view text) {
  const auto parse = [&](std::string_view part) {
    text.remove_prefix(csv_parse(&parser_, part.data(), part.size(), OnCell, OnRowEnd, this));
  };
  parse(text);
  // libcsv is strict about all quotes or none, so it gets a quote in an unquoted cell on its own.
  while (text.starts_with('"') && csv_error(&parser_) == CSV_EPARSE && parser_.quoted == 0) {
    const int options = csv_get_opts(&parser_);
    parser_.status = CSV_SUCCESS;
    csv_set_opts(&parser_, options & ~CSV_STRICT);
    parse(text.substr(0, 1));
    csv_set_opts(&parser_, options);
    parse(text);
  }
  return Problem(!text.empty());
}

std::string_view CsvParser::Finish() {
  return Problem(csv_fini(&parser_, OnCell, OnRowEnd, this) != 0);
}

}  // namespace saltus::internal
