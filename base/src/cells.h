#ifndef SALTUS_BASE_SRC_CELLS_H_
#define SALTUS_BASE_SRC_CELLS_H_

#include <optional>
#include <string>
#include <string_view>

namespace saltus::internal {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The whole of `text` as one number in C's spelling, whatever the locale. It may be NaN or
// infinite.
std::optional<double> ParseBareNumber(std::string_view text);

// `text` as one cell of a CSV file, which a spreadsheet does not take for a formula.
std::string InertCell(std::string_view text);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_CELLS_H_
