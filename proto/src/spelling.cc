#include "proto/src/spelling.h"

#include <algorithm>
#include <charconv>
#include <locale>

#include "base/src/cells.h"

namespace saltus::internal {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return std::isalpha(c, std::locale::classic()) || c == '_'; }
bool StartsNumber(char c) { return IsDigit(c) || c == '.'; }

// The length of the comment, string, word or number at the start of `text`; otherwise 1.
std::size_t TokenLength(std::string_view text) {
  const char first = text[0];
  if (first == '#') return std::min(text.find('\n'), text.size());
  std::size_t end = 1;
  if (first == '"' || first == '\'') {
    while (end < text.size() && text[end] != first && text[end] != '\n') {
      end += text[end] == '\\' ? 2 : 1;
    }
    return std::min(end + 1, text.size());
  }
  if (!IsLetter(first) && !StartsNumber(first)) return 1;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    const bool exponent_sign = (c == '+' || c == '-') && (text[end - 1] | 0x20) == 'e';
    if (!IsLetter(c) && !IsDigit(c) && !(StartsNumber(first) && (c == '.' || exponent_sign))) break;
  }
  return end;
}

// Works on the digits, because a double would round a 64-bit seed.
std::string RespellNumber(std::string_view number) {
  while (number.size() > 1 && number[0] == '0' && IsDigit(number[1])) number.remove_prefix(1);
  const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
  std::int16_t exponent = 0;
  if (mark < number.size()) {
    const char* begin = number.data() + mark + (number.substr(mark + 1).starts_with('+') ? 2 : 1);
    const auto [end, error] = std::from_chars(begin, number.data() + number.size(), exponent);
    if (error != std::errc() || end != number.data() + number.size()) return std::string(number);
  }
  std::string digits(number.substr(0, mark));
  auto zeros = static_cast<std::ptrdiff_t>(exponent);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    zeros -= static_cast<std::ptrdiff_t>(digits.size() - point);
  }
  if (digits.empty() || !std::all_of(digits.begin(), digits.end(), IsDigit)) {
    return std::string(number);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return "0";
  for (; zeros < 0 && digits.back() == '0'; ++zeros) digits.pop_back();
  constexpr std::ptrdiff_t kLongestInteger = 20;
  if (zeros < 0 || zeros + std::ssize(digits) > kLongestInteger) return std::string(number);
  return digits.append(zeros, '0');
}

std::string RespellValue(std::string_view word) {
  std::string text = LowerCase(word);
  if (text == "true" || text == "false") return text;
  for (char& c : text) c = std::toupper(c, std::locale::classic());
  return text;
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = std::tolower(c, std::locale::classic());
  return lower;
}

std::string PlainLines(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

std::string Respell(std::string_view text) {
  std::string result;
  char previous = '\0';       // The first character of the last token that counts.
  std::size_t start_end = 0;  // In the result, if the last word was `start`.
  bool in_list = false;       // Of values, and not of blocks.
  while (!text.empty()) {
    const std::string_view token = text.substr(0, TokenLength(text));
    text.remove_prefix(token.size());
    if (StartsNumber(token[0])) {
      result += RespellNumber(token);
    } else if (IsLetter(token[0])) {
      result += previous == ':' || in_list ? RespellValue(token) : LowerCase(token);
      start_end = LowerCase(token) == "start" ? result.size() : 0;
    } else if ((token[0] == '"' || token[0] == '\'') && previous == ':' && start_end > 0) {
      result.insert(start_end, "_choice").append(token);
    } else if (token == "+" && !text.empty() && StartsNumber(text[0])) {
      result += ' ';
    } else {
      result += token;
    }
    in_list = token == "[" || (in_list && token != "]" && token != "{" && token != "<");
    if (token[0] != '#' && !std::isspace(token[0], std::locale::classic())) previous = token[0];
  }
  return result;
}

}  // namespace saltus::internal
