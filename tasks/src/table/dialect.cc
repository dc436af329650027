#include "tasks/src/table/dialect.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "proto/src/spelling.h"
#include "tasks/src/table/csv.h"
#include "tasks/src/table/labels.h"

namespace saltus::internal {
namespace {

// The comma comes last, because it may be a decimal mark between the others.
constexpr std::array kSeparators = {'\t', ';', '|', ','};

struct HeadRow {
  Dialect as_header;
  std::size_t filled = 0;
  std::size_t matches = 0;
  bool has_numbers = false;
  bool has_gaps = false;  // Cells that mark a missing value.

  // An index column often has no name.
  bool Spans(std::size_t width) const {
    return filled == width || (filled + 1 == width && as_header.header[0].empty());
  }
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
      added.has_gaps |= !cell.empty() && MarksMissing(cell);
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
  const auto wide = [&](const HeadRow& row) { return row.filled > width || row.Spans(width); };
  auto header = std::find_if(rows.begin(), rows.end(), wide);
  if (header == rows.end()) return {};
  // A title may be as wide by chance, and then words follow it.
  const std::int64_t first = header->as_header.header_line;
  const auto words = [&](const HeadRow& row) {
    return wide(row) && !row.has_numbers && !row.has_gaps;
  };
  while (header + 2 < rows.end() && words(header[1])) ++header;
  Dialect dialect = header->as_header;
  if (dialect.header_line != first) dialect.rival_line = first;
  return dialect;
}

}  // namespace

Dialect FindDialect(std::string_view head, std::span<const std::string> names) {
  head.remove_suffix(SkipLines(head, kHeadLines).size());
  std::set<std::string> wanted;
  for (const std::string& name : names) wanted.insert(LowerCase(name));
  Dialect best;
  std::tuple<std::size_t, bool, bool, std::size_t> best_merit;
  Dialect guess;
  std::size_t guess_width = 0;
  for (const char separator : kSeparators) {
    const std::vector<HeadRow> rows = Split(head, separator, wanted);
    const std::size_t width = UsualWidth(rows);
    for (const HeadRow& row : rows) {
      // A class or a title may spell a name too.
      const std::tuple merit(row.matches, !row.has_numbers, row.Spans(width), row.filled);
      if (merit <= best_merit) continue;
      best = row.as_header;
      best_merit = merit;
    }
    if (guess_width < 2 && width > guess_width) {
      guess = HeaderByWidth(rows, width);
      guess_width = width;
    }
  }
  return std::get<0>(best_merit) > 0 ? best : guess;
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
