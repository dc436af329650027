#include <array>
#include <cmath>
#include <cstdlib>

#include "tasks/src/command/named_lines.h"
#include "tasks/src/command/output.h"

// What a command prints must mean the same however it is cut into chunks.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::array<std::string, 2> kNames = {"cost", "peak temperature"};
  const std::string_view text(data, size);
  const auto read = [&](std::size_t chunk) {
    saltus::internal::NamedLines lines(kNames);
    for (std::size_t at = 0; at < size; at += chunk) lines.Add(text.substr(at, chunk));
    return lines.Finish();
  };
  const saltus::internal::Trial whole = read(size);
  const saltus::internal::Trial pieces = read(3);
  if (whole.cause != pieces.cause ||
      (!std::isnan(whole.fitness) && whole.fitness != pieces.fitness))
    std::abort();
  saltus::internal::ParsePrintedNumber(text);
  return 0;
}
