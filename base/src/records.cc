#include "base/src/records.h"

#include <fcntl.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");
constexpr std::string_view kMagic = "\x89SALTUS\n";
using Word = std::array<char, sizeof(std::uint32_t)>;

std::string_view Bytes(const Word& word) { return {word.data(), word.size()}; }

std::uint32_t Number(std::string_view bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof(number));
  return number;
}

std::uint32_t Extend(std::uint32_t checksum, std::string_view bytes) {
  return Crc32(checksum, std::as_bytes(std::span(bytes)));
}

}  // namespace

std::uint32_t Crc32(std::uint32_t checksum, std::span<const std::byte> bytes) {
  return bytes.empty()
             ? checksum
             : crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

RecordWriter::RecordWriter(File& file) : file_(file), buffer_(kMagic) {}

void RecordWriter::Append(std::string_view bytes) {
  constexpr std::size_t kBufferSize = 1 << 16;
  if (buffer_.size() + bytes.size() > kBufferSize) Flush();
  if (bytes.size() > kBufferSize) return file_.Write(bytes);
  buffer_ += bytes;
}

void RecordWriter::Write(std::string_view record) {
  if (record.size() > kLongestRecord) {
    Refuse("cannot write {}: a name or a config of {} bytes is too long", file_.path().string(),
           record.size());
  }
  const auto length = std::bit_cast<Word>(static_cast<std::uint32_t>(record.size()));
  checksum_ = Extend(Extend(checksum_, Bytes(length)), record);
  Append(Bytes(length));
  Append(record);
  Append(Bytes(std::bit_cast<Word>(checksum_)));
}

void RecordWriter::Flush() {
  file_.Write(buffer_);
  buffer_.clear();
}

RecordReader::RecordReader(const std::filesystem::path& path)
    : file_(path, O_RDONLY), left_(file_.Size()) {
  if (Take(kMagic.size(), record_) != kMagic)
    Reject("it is not a Saltus checkpoint, or its start is damaged");
}

std::string_view RecordReader::Take(std::size_t size, std::string& into) {
  if (size <= left_) into.resize(size);
  if (size > left_ || file_.Read(std::as_writable_bytes(std::span(into))) != size)
    Reject("it is cut short or damaged");
  left_ -= size;
  return into;
}

std::string_view RecordReader::Read() {
  std::string word;
  const std::uint32_t length = Number(Take(sizeof(length), word));
  if (length > kLongestRecord) Reject("it is damaged: a record has an impossible length");
  checksum_ = Extend(Extend(checksum_, word), Take(length, record_));
  if (Number(Take(sizeof(checksum_), word)) != checksum_)
    Reject("it is damaged: a checksum does not match");
  return record_;
}

void RecordReader::Reject(std::string_view problem) const {
  throw DamagedFile(fmt::format("{}: {}", path().string(), problem));
}

}  // namespace saltus::internal
