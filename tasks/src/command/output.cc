#include "tasks/src/command/output.h"

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cstdlib>

#include "base/src/cells.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kTailBytes = 64 << 10;
constexpr std::size_t kLongestLine = 1024;
constexpr std::string_view kSpace = " \t\r\n\v\f";
constexpr std::string_view kBreak = "\r\n";

}  // namespace

void Output::Add(std::string_view chunk) {
  if (tail_.size() > 4 * kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
  tail_ += chunk;

  if (const std::size_t last = chunk.find_last_not_of(kSpace); last != std::string_view::npos) {
    // One past the break, or 0 without one.
    const std::size_t begin = chunk.find_last_of(kBreak, last) + 1;
    if (begin > 0 || line_ended_) line_.clear();
    line_ended_ = false;
    Extend(chunk.substr(begin, last + 1 - begin));
    chunk.remove_prefix(last + 1);
  }
  line_ended_ |= chunk.find_first_of(kBreak) != std::string_view::npos;
  if (!line_ended_ && !chunk.empty() && !line_.empty() && line_.back() != ' ') Extend(" ");
}

void Output::Extend(std::string_view text) {
  if (line_.empty()) text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  if (line_.size() > kLongestLine) return;
  const std::size_t room = kLongestLine - line_.size();
  line_ += text.substr(0, room);
  if (text.size() > room) line_ += "...";
}

std::string_view Output::tail() const {
  return std::string_view(tail_).substr(tail_.size() - std::min(tail_.size(), kTailBytes));
}

std::string_view Output::last_line() const {
  std::string_view line = line_;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line.substr(0, line.find_last_not_of(kSpace) + 1);
}

void EraseColours(std::string& line) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\x1b' && line[i + 1] == '[') {
      i = std::min(line.find_first_not_of("0123456789;", i + 2), line.size());
    } else {
      line[kept++] = line[i];
    }
  }
  line.resize(kept);
}

std::optional<double> ParsePrintedNumber(std::string_view line) {
  std::string plain(line);
  EraseColours(plain);
  line = plain;
  if (line.starts_with("[1] ")) line.remove_prefix(4);      // R's print.
  if (line.starts_with("np.float") && line.ends_with(')'))  // NumPy's repr.
    line = line.substr(0, line.size() - 1).substr(line.find('(') + 1);
  std::string number(line);
  if (number.find_first_of("xX") == std::string::npos) {
    // Fortran's exponent starts with d or q, and one of three digits may have no letter at all.
    std::ranges::replace_if(
        number, [](char c) { return c == 'd' || c == 'D' || c == 'q' || c == 'Q'; }, 'e');
    const std::size_t sign = number.find_last_of("+-");
    if (sign != std::string::npos && sign + 4 == number.size() && number.find('.') < sign &&
        std::isdigit(static_cast<unsigned char>(number[sign - 1])) != 0)
      number.insert(sign, 1, 'e');
  }
  // Unlike from_chars, it takes C's %a, and rounds what is too small to zero.
  static const auto kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  char* rest = nullptr;
  const double value = strtod_l(number.c_str(), &rest, kPlain);
  if (number.empty() || rest != number.data() + number.size()) return std::nullopt;
  return value;
}

}  // namespace saltus::internal
