#include "tasks/src/command/output.h"

#include <algorithm>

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

}  // namespace saltus::internal
