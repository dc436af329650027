#ifndef SALTUS_TESTS_FUZZ_RESEAL_H_
#define SALTUS_TESTS_FUZZ_RESEAL_H_

#include <fmt/format.h>

#include <cstring>
#include <sstream>
#include <string>

#include "base/src/records.h"

// These give each record the checksum that it should have, or no mutation would get past the first.
namespace saltus::test {

inline std::string ResealedCheckpoint(std::string bytes) {
  std::uint32_t checksum = 0;
  std::uint32_t length = 0;
  for (std::size_t at = 8; at + 8 <= bytes.size(); at += length + 8) {
    std::memcpy(&length, &bytes[at], 4);
    if (length > bytes.size() - at - 8) break;
    checksum = internal::Crc32(checksum, std::as_bytes(std::span(&bytes[at], length + 4)));
    std::memcpy(&bytes[at + 4 + length], &checksum, 4);
  }
  return bytes;
}

inline std::string ResealedJournal(const std::string& text) {
  constexpr std::size_t kStampSize = 9;
  std::string sealed;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.size() > kStampSize) {
      line.erase(0, kStampSize);
      sealed += fmt::format("{:08x} ", internal::Crc32(0, std::as_bytes(std::span(line))));
    }
    sealed += line + (lines.eof() ? "" : "\n");
  }
  return sealed;
}

}  // namespace saltus::test

#endif  // SALTUS_TESTS_FUZZ_RESEAL_H_
