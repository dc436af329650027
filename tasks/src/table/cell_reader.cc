#include "tasks/src/table/cell_reader.h"

#include <cmath>

#include "base/src/errors.h"
#include "tasks/src/table/labels.h"

namespace saltus::internal {

CellReader::CellReader(const TableRequest& request, const Dialect& dialect, DecimalMark found,
                       std::vector<std::string>& notices)
    : request_(request),
      dialect_(dialect),
      notices_(notices),
      mark_(found == DecimalMark::kOpen ? request.mark : found) {
  // Between commas or R's spaces, a point is a decimal point.
  const bool usual = dialect.separator == ',' || dialect.separator == ' ';
  doubts_mark_ = found == DecimalMark::kOpen &&
                 (mark_ == DecimalMark::kOpen ? !usual : request.mark_is_borrowed);
}

double CellReader::Number(const CsvRow& row, std::size_t column, std::string_view advice) {
  constexpr double kLargestNumber = 1e30;
  const std::string_view text = Text(row, column);
  if (const std::optional<double> value = ParseNumber(text, mark_)) {
    // Without a mark, only a number such as 1.234 has two readings.
    if (doubts_mark_ &&
        (mark_ != DecimalMark::kOpen || (text.size() > 4 && text[text.size() - 4] == '.')))
      Doubt(row, column, *value);
    if (std::abs(*value) <= kLargestNumber) return *value;
    Reject(row.line, column, fmt::format("{} is beyond {}", Quoted(text), kLargestNumber));
  }
  if (MarksMissing(text)) return NAN;
  if (ParseNumber(text, DecimalMark::kPoint) || ParseNumber(text, DecimalMark::kComma))
    RejectMark(row, column);
  Reject(row.line, column, fmt::format("{} is not a number{}", Quoted(text), advice));
}

void CellReader::Doubt(const CsvRow& row, std::size_t column, double value) {
  const std::string_view text = row.cells[column];
  const DecimalMark other =
      mark_ == DecimalMark::kComma ? DecimalMark::kPoint : DecimalMark::kComma;
  const double otherwise = ParseNumber(text, other).value_or(value);
  if (otherwise == value) return;
  // Semicolons mostly come from places where 1.900 is nineteen hundred.
  if (mark_ == DecimalMark::kOpen && dialect_.separator == ';') RejectMark(row, column);
  doubts_mark_ = false;
  if (mark_ == DecimalMark::kOpen) {
    notices_.push_back(fmt::format(
        "{}: {} is read as {}, but may mean {}; set {} to POINT if that is right, or else to COMMA",
        Place(row.line, column), Quoted(text), value, otherwise, MarkSetting()));
  } else {
    notices_.push_back(
        fmt::format("{} is read as {}, as in the run's table; if that is wrong, give --decimal",
                    Quoted(text), value));
  }
}

void CellReader::RejectMark(const CsvRow& row, std::size_t column) const {
  const std::string text = Quoted(row.cells[column]);
  if (mark_ == DecimalMark::kOpen) {
    Reject(row.line, column,
           fmt::format("{} is not a number for certain: its mark may be for decimals or "
                       "thousands; set {} to COMMA or POINT",
                       text, MarkSetting()));
  }
  Reject(row.line, column,
         fmt::format("{} is not a number with the table's decimal mark, the {}", text,
                     mark_ == DecimalMark::kPoint ? "point" : "comma"));
}

std::string_view CellReader::MarkSetting() const {
  return request_.trains() ? "task.dataset.decimal" : "--decimal";
}

void CellReader::RequireUtf8(const CsvRow& row, std::size_t column) const {
  if (!IsUtf8(row.cells[column]))
    Reject(row.line, column, "the cell is not UTF-8; save the table as CSV UTF-8");
}

std::string CellReader::Place(std::int64_t line, std::size_t column) const {
  const bool named = column < dialect_.header.size() && !dialect_.header[column].empty();
  return fmt::format("line {}, column {}{}", line, column + 1,
                     named ? " (" + Quoted(dialect_.header[column]) + ")" : "");
}

void CellReader::Reject(std::int64_t line, std::size_t column, std::string_view problem) const {
  Refuse("{}: {}: {}", request_.path.string(), Place(line, column), problem);
}

}  // namespace saltus::internal
