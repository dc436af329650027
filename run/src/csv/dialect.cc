#include "run/src/csv/dialect.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "proto/src/spelling.h"
#include "run/src/csv/csv.h"
#include "run/src/csv/row_names.h"

namespace saltus::internal {
namespace {

// The comma comes last, because it may be a decimal mark between the others.
constexpr std::array kSeparators = {'\t', ';', '|', ','};

bool IsNumberWithEitherMark(std::string_view cell) {
  return ParseNumber(cell, DecimalMark::kPoint) || ParseNumber(cell, DecimalMark::kComma);
}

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
      added.has_numbers |= IsNumberWithEitherMark(cell);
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

bool Recurs(std::string_view cell, std::size_t column, std::span<const HeadRow> rows) {
  return !cell.empty() && std::any_of(rows.begin(), rows.end(), [&](const HeadRow& row) {
    return column < row.as_header.header.size() && row.as_header.header[column] == cell;
  });
}

// Whether a row of words is a header below titles, and not a row of text features. A header names
// every column of numbers, of which there is at least one, and its names are not categories.
bool IsHeaderBetween(const HeadRow& row, std::span<const HeadRow> titles,
                     std::span<const HeadRow> below) {
  const std::vector<std::string>& names = row.as_header.header;
  bool names_numbers = false;
  bool recurs = false;
  int text_columns = 0;  // One may be the target, and a class may spell its name.
  for (std::size_t column = 0; column < names.size(); ++column) {
    bool numbers = false;
    bool words = false;
    for (const HeadRow& other : below) {
      const std::vector<std::string>& cells = other.as_header.header;
      if (words || column >= cells.size() || MarksMissing(cells[column])) continue;
      (IsNumberWithEitherMark(cells[column]) ? numbers : words) = true;
    }
    const bool named = !names[column].empty();
    if (!named && numbers && !words && column > 0) return false;
    if (Recurs(names[column], column, titles)) return false;
    names_numbers |= named && numbers && !words;
    text_columns += static_cast<int>(named && words);
    recurs |= Recurs(names[column], column, below);
  }
  return names_numbers && (text_columns < 2 || !recurs);
}

Dialect HeaderByWidth(std::string_view head, const std::vector<HeadRow>& rows, std::size_t width) {
  const auto wide = [&](const HeadRow& row) { return row.filled > width || row.Spans(width); };
  auto header = std::find_if(rows.begin(), rows.end(), wide);
  if (header == rows.end()) return {};
  // A header above the names of rows is narrower than the rows.
  if (const Dialect& top = rows[0].as_header; header != rows.begin() && rows[1].has_numbers &&
                                              !rows[0].has_numbers && HasRowNames(head, top))
    return top;
  // A title may be as wide by chance, and then words follow it.
  const auto first = header;
  const auto words = [&](const HeadRow& row) {
    return wide(row) && !row.has_numbers && !row.has_gaps;
  };
  while (header + 2 < rows.end() && words(header[1])) ++header;
  while (header != first &&
         !IsHeaderBetween(*header, {first + 1, header}, {header + 1, rows.end()}))
    --header;
  Dialect dialect = header->as_header;
  if (header != first) dialect.rival_line = first->as_header.header_line;
  return dialect;
}

}  // namespace

Dialect FindDialect(std::string_view head, std::span<const std::string> names) {
  head.remove_suffix(SkipLines(head, kHeadLines).size());
  if (const std::optional<Dialect> spaced = FindSpacedDialect(head)) return *spaced;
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
      guess = HeaderByWidth(head, rows, width);
      guess_width = width;
    }
  }
  const Dialect& dialect = std::get<0>(best_merit) > 0 ? best : guess;
  return HasRowNames(head, dialect) ? WithRowNames(dialect) : dialect;
}

}  // namespace saltus::internal
