#ifndef SALTUS_RUN_SRC_CSV_ROW_NAMES_H_
#define SALTUS_RUN_SRC_CSV_ROW_NAMES_H_

#include <optional>
#include <string_view>

#include "run/src/csv/dialect.h"

// R's write.table starts each row with the row's name, and leaves that column out of the header.
namespace saltus::internal {

// The dialect of a table as write.table saves it by default: a header of quoted names on the first
// line, and one space between cells. `head` is whole lines, here and below.
std::optional<Dialect> FindSpacedDialect(std::string_view head);

// Whether every row has one cell more than the header, and starts with a name of its own. Rows
// that a decimal comma may have split do not count.
bool HasRowNames(std::string_view head, const Dialect& dialect);

// `dialect` with an unnamed first column for the rows' names.
Dialect WithRowNames(Dialect dialect);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_ROW_NAMES_H_
