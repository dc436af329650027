#ifndef SALTUS_TASKS_SRC_TABLE_NUMBERS_H_
#define SALTUS_TASKS_SRC_TABLE_NUMBERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace saltus::internal {

// With kPoint a comma may group thousands, and with kComma a point may. kOpen reads a decimal
// point, and no comma at all.
enum class DecimalMark : std::uint8_t { kOpen, kPoint, kComma };

// A finite number as a spreadsheet writes it, whatever the locale.
std::optional<double> ParseNumber(std::string_view text, DecimalMark mark);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_NUMBERS_H_
