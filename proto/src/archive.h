#ifndef SALTUS_PROTO_SRC_ARCHIVE_H_
#define SALTUS_PROTO_SRC_ARCHIVE_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "base/src/records.h"
#include "saltus/config.h"
#include "saltus_private/archive.pb.h"

// Saved state, as Protobuf records. Arrays stream in chunks, so no size needs a second copy.
namespace saltus::internal {

inline constexpr std::uint32_t kFormatVersion = 1;

// Whether a stored counter leaves room to count on.
constexpr bool IsCount(std::int64_t value) { return value >= 0 && value < std::int64_t{1} << 62; }

class ArchiveWriter {
 public:
  explicit ArchiveWriter(RecordWriter& records) : records_(records) {}

  void Write(const pb::Record& record);
  template <class T>
  void WriteArray(std::span<T> values) {
    WriteBytes(std::as_bytes(values));
  }

 private:
  void WriteBytes(std::span<const std::byte> bytes);

  RecordWriter& records_;
  std::string encoded_;
};

// Writes the header, the config, what `write` adds and the end, atomically.
void WriteArchive(const std::filesystem::path& path, pb::HeaderRecord::Content content,
                  const Config& config, FunctionRef<void(ArchiveWriter&)> write);

// Throws DamagedFile for what was not written so, and std::invalid_argument for a sound file of
// another content or a newer format.
class ArchiveReader {
 public:
  ArchiveReader(const std::filesystem::path& path, pb::HeaderRecord::Content content);

  const Config& config() const { return config_; }
  pb::HeaderRecord::Content content() const { return content_; }
  const std::filesystem::path& path() const { return records_.path(); }

  // The next record, which must be of this kind. It is valid until the one after.
  const pb::Record& Read(pb::Record::KindCase kind);
  template <class T>
  void ReadArray(std::span<T> values) {
    ReadBytes(std::as_writable_bytes(values));
  }
  // Refuses a value that is beyond `limit` in magnitude, or NaN.
  void ReadWithin(std::span<double> values, double limit);
  // Gives `array` this size first, if the file can hold as much.
  template <class T>
  void ReadInto(AlignedArray<T>& array, std::size_t size) {
    RequireRoomFor(static_cast<double>(size) * sizeof(T));
    if (array.size() != size) array = AlignedArray<T>(size);
    ReadArray(array.span());
  }
  // Reads the end, after which nothing may follow.
  void Finish();

  // Call this before allocating on the file's word.
  void RequireRoomFor(double bytes) const;
  void Require(bool sound, std::string_view what) const;

 private:
  void ReadBytes(std::span<std::byte> bytes);

  RecordReader records_;
  pb::HeaderRecord::Content content_;
  pb::Record record_;
  Config config_;
};

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_ARCHIVE_H_
