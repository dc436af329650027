#include "tasks/src/table/dialect.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "proto/src/spelling.h"
#include "tasks/src/table/csv.h"

namespace saltus::internal {
namespace {

// The comma comes last, because it may be a decimal mark between the others.
constexpr std::array kSeparators = {'\t', ';', '|', ','};

struct HeadRow {
  Dialect as_header;
  std::size_t filled = 0;
  std::size_t matches = 0;
  bool has_numbers = false;
};

std::vector<HeadRow> Split(std::string_view head, char separator,
                           const std::set<std::string>& names) {
  std::vector<HeadRow> rows;
  CsvParser parser(separator, /*strict=*/false, 1, [&](const CsvRow& row) {
    HeadRow& added = rows.emplace_back();
    added.as_header = {separator, row.line, {row.cells.begin(), row.cells.end()}};
    std::set<std::string> found;
    for (const std::string_view cell : row.cells) {
      added.filled += static_cast<std::size_t>(!cell.empty());
      added.has_numbers |=
          ParseNumber(cell, DecimalMark::kPoint) || ParseNumber(cell, DecimalMark::kComma);
      if (std::string name = LowerCase(cell); names.contains(name)) found.insert(std::move(name));
    }
    added.matches = found.size();
  });
  parser.Feed(head);
  parser.Finish();
  return rows;
}

// Of the rows with numbers, since titles and notes have other widths.
std::size_t UsualWidth(const std::vector<HeadRow>& rows) {
  std::map<std::size_t, std::size_t, std::greater<>> votes;
  for (const HeadRow& row : rows) votes[row.filled] += row.has_numbers ? rows.size() : 1;
  const auto most = std::max_element(
      votes.begin(), votes.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == votes.end() ? 0 : most->first;
}

Dialect HeaderByWidth(const std::vector<HeadRow>& rows, std::size_t width) {
  const auto wide = [&](const HeadRow& row) {
    // An index column often has no name.
    return row.filled >= width || (row.filled + 1 == width && row.as_header.header[0].empty());
  };
  auto header = std::find_if(rows.begin(), rows.end(), wide);
  if (header == rows.end()) return {};
  // A title may be as wide by chance, and then no numbers follow it.
  const auto numbers = std::find_if(
      header + 1, rows.end(), [&](const HeadRow& row) { return row.has_numbers && wide(row); });
  if (numbers != rows.end() && wide(*(numbers - 1))) header = numbers - 1;
  return header->as_header;
}

}  // namespace

Dialect FindDialect(std::string_view head, std::span<const std::string> names) {
  head.remove_suffix(SkipLines(head, kHeadLines).size());
  std::set<std::string> wanted;
  for (const std::string& name : names) wanted.insert(LowerCase(name));
  HeadRow best;
  Dialect guess;
  std::size_t guess_width = 0;
  for (const char separator : kSeparators) {
    const std::vector<HeadRow> rows = Split(head, separator, wanted);
    for (const HeadRow& row : rows) {
      if (std::pair(row.matches, row.filled) > std::pair(best.matches, best.filled)) best = row;
    }
    if (const std::size_t width = UsualWidth(rows); guess_width < 2 && width > guess_width) {
      guess = HeaderByWidth(rows, width);
      guess_width = width;
    }
  }
  return best.matches > 0 ? best.as_header : guess;
}

DecimalMark FindDecimalMark(std::string_view head, const Dialect& dialect,
                            std::span<const std::size_t> columns) {
  std::int64_t lead = 0;  // Of the point.
  CsvParser parser(dialect.separator, /*strict=*/false, 0, [&](const CsvRow& row) {
    for (const std::size_t column : columns) {
      if (column >= row.cells.size()) continue;
      lead += static_cast<int>(ParseNumber(row.cells[column], DecimalMark::kPoint).has_value()) -
              static_cast<int>(ParseNumber(row.cells[column], DecimalMark::kComma).has_value());
    }
  });
  parser.Feed(SkipLines(head, dialect.header_line));
  parser.Finish();
  if (lead == 0) return DecimalMark::kOpen;
  return lead > 0 ? DecimalMark::kPoint : DecimalMark::kComma;
}

}  // namespace saltus::internal
