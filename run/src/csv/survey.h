#ifndef SALTUS_RUN_SRC_CSV_SURVEY_H_
#define SALTUS_RUN_SRC_CSV_SURVEY_H_

#include <span>
#include <string_view>
#include <vector>

#include "run/src/csv/dialect.h"
#include "run/src/csv/numbers.h"

namespace saltus::internal {

// Counts the kinds of cells in a column. Missing cells count for nothing.
struct ColumnSurvey {
  enum class Kind : std::uint8_t { kUnknown, kNumbers, kTruths, kText };

  void Add(std::string_view cell);
  // Numbers, unless more than half the cells are something else.
  Kind kind() const;

  // Also those that are refused, such as 12% and inf, so that they never pass for text.
  std::int64_t numbers = 0;
  std::int64_t truths = 0;  // TRUE and FALSE.
  std::int64_t words = 0;
  // The numbers that need a decimal point, less those that need a comma.
  std::int64_t point_lead = 0;
};

// A survey of each of these columns, below the header. `head` is whole lines.
std::vector<ColumnSurvey> SurveyColumns(std::string_view head, const Dialect& dialect,
                                        std::span<const std::size_t> columns);

// The mark that most of the numbers need, if any needs one. Columns of text have no say.
DecimalMark FindDecimalMark(std::span<const ColumnSurvey> surveys);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_SURVEY_H_
