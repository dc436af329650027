#ifndef SALTUS_RUN_SRC_CSV_NUMBERS_H_
#define SALTUS_RUN_SRC_CSV_NUMBERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace saltus::internal {

// With kPoint a comma may group thousands, and with kComma a point may. kOpen reads a decimal
// point, and no comma at all.
enum class DecimalMark : std::uint8_t { kOpen, kPoint, kComma };

// A finite number as a spreadsheet writes it, whatever the locale.
std::optional<double> ParseNumber(std::string_view text, DecimalMark mark);

// Whether a cell says that its value is missing, as "NA" and "#N/A" do.
bool MarksMissing(std::string_view text);

// TRUE or FALSE, in any letter case.
std::optional<bool> ParseTruth(std::string_view text);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_NUMBERS_H_
