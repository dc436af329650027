#ifndef SALTUS_PROTO_SRC_SPELLING_H_
#define SALTUS_PROTO_SRC_SPELLING_H_

#include <charconv>
#include <limits>
#include <string>
#include <string_view>

#include "base/src/errors.h"

namespace saltus::internal {

// Drops a byte-order mark, and ends lines with LF alone.
std::string PlainLines(std::string_view text);

// Respells a config's words and numbers as Protobuf's parser needs them, line for line: names in
// lower case, enum values in upper case, 1e5 as an integer, and 010 as ten, not eight.
// `start` before a string becomes `start_choice`. Strings and comments stay as they are.
std::string Respell(std::string_view text);

// An integer of at least `lowest`, spelled as in a config, or a refusal that starts with `name`.
template <class Integer>
Integer ParseInteger(std::string_view name, std::string_view text, Integer lowest) {
  const std::string digits = Respell(text);
  Integer value = 0;
  const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || *rest != '\0' || value < lowest) {
    Refuse("{} = {}: must be a whole number from {} to {}", name, Quoted(text), lowest,
           std::numeric_limits<Integer>::max());
  }
  return value;
}

std::string LowerCase(std::string_view text);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_SPELLING_H_
