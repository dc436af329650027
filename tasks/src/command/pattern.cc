#include "tasks/src/command/pattern.h"

#include <algorithm>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

std::string ListNames(const Pattern::Names& names) {
  constexpr std::size_t kListed = 20;
  std::vector<std::string_view> first(std::min(names.size(), kListed));
  for (const auto& [name, place] : names) {
    if (place < kListed) first[place] = name;
  }
  return fmt::format("{{{}}}{}", fmt::join(first, "}, {"),
                     names.size() > kListed ? " and more" : "");
}

}  // namespace

Pattern::Pattern(std::string_view text, const Names& names, Fault& fault) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      text_ += text[i++];
    } else if (rest.front() != '{') {
      text_ += rest.front();
    } else {
      const std::size_t end = rest.find_first_of("}\r\n");
      const bool closed = end != std::string_view::npos && rest[end] == '}';
      const auto name = closed ? names.find(rest.substr(1, end - 1)) : names.end();
      if (name == names.end()) {
        fault.line = 1 + std::count(text.begin(), text.begin() + i, '\n');
        fault.rule = (closed ? fmt::format("{} is an unknown name; there are {}",
                                           Quoted(rest.substr(1, end - 1)), ListNames(names))
                             : "a brace is not closed") +
                     "; for a brace itself, write {{ or }}";
        return;
      }
      slots_.push_back({text_.size(), name->second});
      i += end;
    }
  }
}

std::string Pattern::Fill(std::span<const std::string> values) const {
  std::string filled;
  std::size_t done = 0;
  for (const Slot& slot : slots_) {
    filled.append(text_, done, slot.position - done).append(values[slot.name]);
    done = slot.position;
  }
  return filled.append(text_, done);
}

void Pattern::MarkUsed(std::vector<bool>& names) const {
  for (const Slot& slot : slots_) names[slot.name] = true;
}

}  // namespace saltus::internal
