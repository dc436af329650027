#include "run/src/csv/row_names.h"

#include <algorithm>
#include <set>
#include <string>

#include "run/src/csv/csv.h"
#include "run/src/csv/numbers.h"

namespace saltus::internal {
namespace {

bool IsAllDigits(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::optional<Dialect> FindSpacedDialect(std::string_view head) {
  if (!head.starts_with('"')) return std::nullopt;
  Dialect dialect{.separator = ' ', .header_line = 1};
  std::size_t rows = 0;
  std::size_t fitting = 0;
  CsvParser parser(' ', /*strict=*/true, 1, [&](const CsvRow& row) {
    if (row.line == 1) return dialect.header.assign(row.cells.begin(), row.cells.end());
    ++rows;
    fitting += static_cast<std::size_t>(row.cells.size() == dialect.header.size());
  });
  if (!parser.Feed(head).empty()) return std::nullopt;
  parser.Finish();
  std::string quoted;
  for (const std::string& name : dialect.header) quoted.append("\"").append(name).append("\" ");
  if (quoted.empty()) return std::nullopt;
  quoted.pop_back();
  if (head.substr(0, head.find_first_of("\r\n")) != quoted) return std::nullopt;
  if (SkipLines(head, 1).starts_with('"') && HasRowNames(head, dialect))
    return WithRowNames(dialect);
  if (dialect.header.size() < 2 || rows == 0 || fitting < rows) return std::nullopt;
  return dialect;
}

bool HasRowNames(std::string_view head, const Dialect& dialect) {
  if (dialect.header.empty() || dialect.header.front().empty() || dialect.header.back().empty())
    return false;
  const std::string_view body = SkipLines(head, dialect.header_line);
  std::set<std::string> names;
  bool fit = true;
  bool last_is_filled = false;  // Otherwise the rows just end in a separator.
  bool all_text = true;
  bool all_rising = true;
  bool may_be_split = dialect.separator == ',';
  double previous = -1;
  CsvParser parser(dialect.separator, /*strict=*/false, 0, [&](const CsvRow& row) {
    const std::string_view name = row.cells[0];
    fit = fit && row.cells.size() == dialect.header.size() + 1 && !name.empty() &&
          names.emplace(name).second;
    if (!fit) return;
    const std::optional<double> number = ParseNumber(name, DecimalMark::kPoint);
    last_is_filled |= !row.cells.back().empty();
    all_text &= !number && !ParseNumber(name, DecimalMark::kComma);
    all_rising &= IsAllDigits(name) && number > previous;
    may_be_split &= IsAllDigits(row.cells[1]);
    previous = number.value_or(previous);
  });
  parser.Feed(body);
  parser.Finish();
  return fit && last_is_filled &&
         (body.starts_with('"') || all_text || (all_rising && !may_be_split));
}

Dialect WithRowNames(Dialect dialect) {
  dialect.header.emplace(dialect.header.begin());
  dialect.row_names = true;
  return dialect;
}

}  // namespace saltus::internal
