#include "base/src/errors.h"

#include <fmt/format.h>
#include <glog/logging.h>

#include <stdexcept>

namespace saltus::internal {

void ThrowRefusal(const std::string& message) {
  VLOG(1) << "refused: " << message;
  throw std::invalid_argument(message);
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace saltus::internal
