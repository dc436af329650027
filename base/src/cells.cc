#include "base/src/cells.h"

#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace saltus::internal {

std::optional<double> ParseBareNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || rest != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string InertCell(std::string_view text) {
  std::string cell(text);
  if (cell.find_first_of("=+-@\t\r") == 0 && !std::isfinite(ParseBareNumber(text).value_or(NAN)))
    cell.insert(cell.begin(), '\'');
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::ostringstream quoted;
  quoted << std::quoted(cell, '"', '"');
  return quoted.str();
}

}  // namespace saltus::internal
