#ifndef SALTUS_BASE_SRC_ERRORS_H_
#define SALTUS_BASE_SRC_ERRORS_H_

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <utility>

namespace saltus::internal {

[[noreturn]] void ThrowRefusal(const std::string& message);

// A caller's mistake: logs it and throws std::invalid_argument.
template <class... Args>
[[noreturn]] void Refuse(fmt::format_string<Args...> format, Args&&... args) {
  ThrowRefusal(fmt::format(format, std::forward<Args>(args)...));
}

// Users' text for a message: in quotes, with control characters escaped, and cut if it is long.
std::string Quoted(std::string_view text);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_ERRORS_H_
