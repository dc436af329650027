#ifndef SALTUS_BASE_SRC_RECORDS_H_
#define SALTUS_BASE_SRC_RECORDS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/src/files.h"

// A file as a sequence of checksummed byte strings. docs/checkpoints.md gives the format.
namespace saltus::internal {

inline constexpr std::size_t kLongestRecord = std::size_t{4} << 20;

// Extends a CRC-32, which starts at 0.
std::uint32_t Crc32(std::uint32_t checksum, std::span<const std::byte> bytes);

class RecordWriter {
 public:
  explicit RecordWriter(File& file);

  void Write(std::string_view record);
  // Small records wait in a buffer until this.
  void Flush();

 private:
  void Append(std::string_view bytes);

  File& file_;
  std::string buffer_;
  std::uint32_t checksum_ = 0;
};

class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path);

  // The next record, valid until the one after. Refuses one that is cut or damaged.
  std::string_view Read();
  std::uint64_t bytes_left() const { return left_; }

  // Throws DamagedFile, with the file's name.
  [[noreturn]] void Reject(std::string_view problem) const;
  const std::filesystem::path& path() const { return file_.path(); }

 private:
  std::string_view Take(std::size_t size, std::string& into);

  File file_;
  std::uint64_t left_;
  std::string record_;
  std::uint32_t checksum_ = 0;
};

// A refusal of a file that is not as it was written.
class DamagedFile : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_RECORDS_H_
