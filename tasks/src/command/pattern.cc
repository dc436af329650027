#include "tasks/src/command/pattern.h"

#include <algorithm>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

std::string ListNames(std::span<const std::string> names) {
  constexpr std::size_t kListed = 20;
  return fmt::format("{{{}}}{}", fmt::join(names.first(std::min(names.size(), kListed)), "}, {"),
                     names.size() > kListed ? " and more" : "");
}

}  // namespace

Pattern::Pattern(std::string_view text, std::span<const std::string> names, Fault& fault) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      text_ += text[i++];
    } else if (rest.front() != '{') {
      text_ += rest.front();
    } else {
      const std::size_t end = rest.find_first_of("}\r\n");
      const bool closed = end != std::string_view::npos && rest[end] == '}';
      const auto name =
          closed ? std::find(names.begin(), names.end(), rest.substr(1, end - 1)) : names.end();
      if (name == names.end()) {
        fault.line = 1 + std::count(text.begin(), text.begin() + i, '\n');
        fault.rule = (closed ? fmt::format("{} is an unknown name; there are {}",
                                           Quoted(rest.substr(1, end - 1)), ListNames(names))
                             : "a brace is not closed") +
                     "; for a brace itself, write {{ or }}";
        return;
      }
      slots_.push_back({text_.size(), static_cast<std::size_t>(name - names.begin())});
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

bool Pattern::Uses(std::size_t name) const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [&](const Slot& slot) { return slot.name == name; });
}

}  // namespace saltus::internal
