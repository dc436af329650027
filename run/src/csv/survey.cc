#include "run/src/csv/survey.h"

#include <string>

#include "base/src/cells.h"
#include "run/src/csv/csv.h"

namespace saltus::internal {
namespace {

// Such as 12%, $5, (3.50), inf and 1.2.3.
bool ResemblesNumber(std::string_view cell) {
  std::string bare(cell);
  for (const std::string_view sign :
       {"%", "$", "\u20AC", "\u00A3", "\u00A5", "(", ")", " ", "\u00A0", "\u202F", ",", "."}) {
    for (std::size_t at = 0; (at = bare.find(sign, at)) != std::string::npos;)
      bare.erase(at, sign.size());
  }
  return ParseBareNumber(bare) || ParseNumber(bare, DecimalMark::kPoint);
}

}  // namespace

void ColumnSurvey::Add(std::string_view cell) {
  constexpr std::size_t kLongestResemblance = 100;
  const bool with_point = ParseNumber(cell, DecimalMark::kPoint).has_value();
  const bool with_comma = ParseNumber(cell, DecimalMark::kComma).has_value();
  point_lead += static_cast<int>(with_point) - static_cast<int>(with_comma);
  if (with_point || with_comma) {
    ++numbers;
  } else if (ParseTruth(cell)) {
    ++truths;
  } else if (!MarksMissing(cell)) {
    ++(cell.size() <= kLongestResemblance && ResemblesNumber(cell) ? numbers : words);
  }
}

ColumnSurvey::Kind ColumnSurvey::kind() const {
  if (numbers + truths + words == 0) return Kind::kUnknown;
  if (numbers >= truths + words) return Kind::kNumbers;
  return words == 0 ? Kind::kTruths : Kind::kText;
}

std::vector<ColumnSurvey> SurveyColumns(std::string_view head, const Dialect& dialect,
                                        std::span<const std::size_t> columns) {
  std::vector<ColumnSurvey> surveys(columns.size());
  CsvParser parser(dialect.separator, /*strict=*/false, 0, [&](const CsvRow& row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] < row.cells.size()) surveys[i].Add(row.cells[columns[i]]);
    }
  });
  parser.Feed(SkipLines(head, dialect.header_line));
  parser.Finish();
  return surveys;
}

DecimalMark FindDecimalMark(std::span<const ColumnSurvey> surveys) {
  std::int64_t lead = 0;
  for (const ColumnSurvey& survey : surveys) {
    if (survey.kind() != ColumnSurvey::Kind::kText) lead += survey.point_lead;
  }
  if (lead == 0) return DecimalMark::kOpen;
  return lead > 0 ? DecimalMark::kPoint : DecimalMark::kComma;
}

}  // namespace saltus::internal
