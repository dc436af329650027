#include "run/src/csv/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "proto/src/spelling.h"

namespace saltus::internal {
namespace {

std::optional<double> ParsePlain(std::string_view text) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || rest != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

bool Consume(std::string_view& text, std::string_view prefix) {
  const bool found = !prefix.empty() && text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text, DecimalMark mark) {
  if (mark != DecimalMark::kComma) {
    if (const std::optional<double> value = ParsePlain(text)) return value;
  }
  std::string plain;
  if (Consume(text, "-") || Consume(text, "\u2212")) {
    plain += '-';
  } else {
    Consume(text, "+");
  }
  const std::string_view first = TakeDigits(text);
  plain += first;
  if (!first.empty() && first.size() <= 3 && first[0] != '0') {
    const std::string_view other = mark == DecimalMark::kComma   ? "."
                                   : mark == DecimalMark::kPoint ? ","
                                                                 : "";
    for (const std::string_view group :
         std::initializer_list<std::string_view>{other, " ", "\u00A0", "\u202F", "'", "\u2019"}) {
      while (Consume(text, group)) {
        const std::string_view digits = TakeDigits(text);
        if (digits.size() != 3) return std::nullopt;
        plain += digits;
      }
    }
  }
  if (Consume(text, mark == DecimalMark::kComma ? "," : ".")) {
    plain += '.';
  } else if (!text.empty() && text[0] != 'e' && text[0] != 'E') {
    return std::nullopt;
  }
  return ParsePlain(plain += text);
}

bool MarksMissing(std::string_view text) {
  constexpr std::array<std::string_view, 14> kMarks = {
      "",     "?",   "na",    "n/a",   "<na>",   "nan",     "null",
      "#n/a", "#nv", "#num!", "#ref!", "#name?", "#div/0!", "#value!"};
  // Every target is asked about, so most leave here.
  if (!text.empty() && std::string_view("?nN<#").find(text[0]) == std::string_view::npos)
    return false;
  return std::find(kMarks.begin(), kMarks.end(), LowerCase(text)) != kMarks.end();
}

std::optional<bool> ParseTruth(std::string_view text) {
  const std::string lower = LowerCase(text);
  if (lower != "true" && lower != "false") return std::nullopt;
  return lower == "true";
}

}  // namespace saltus::internal
