#ifndef SALTUS_PROTO_SRC_CHECKPOINT_H_
#define SALTUS_PROTO_SRC_CHECKPOINT_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "base/src/records.h"
#include "saltus/config.h"
#include "saltus_private/checkpoint.pb.h"

// Saved state, as Protobuf records in named sections. Each part writes and reads its own section.
// Arrays stream in chunks, so no size needs a second copy.
namespace saltus::internal {

inline constexpr std::uint32_t kFormatVersion = 2;

// The one section that version 1 may lack. Its name is needed to tell it from the others there.
inline constexpr std::string_view kNormalizerSection = "normalizer";

// A section that no part has asked for, held as it was read.
struct Section {
  std::string name;
  std::vector<pb::Record> records{};
};

// Whether a stored counter leaves room to count on.
constexpr bool IsCount(std::int64_t value) { return value >= 0 && value < std::int64_t{1} << 62; }

class CheckpointWriter {
 public:
  explicit CheckpointWriter(RecordWriter& records) : records_(records) {}

  void BeginSection(std::string_view name);
  void Write(const Section& section);
  void Write(const pb::Record& record);
  void WriteCounts(std::initializer_list<std::int64_t> counts);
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
void WriteCheckpoint(const std::filesystem::path& path, pb::HeaderRecord::Content content,
                     const Config& config, FunctionRef<void(CheckpointWriter&)> write);

// Throws DamagedFile for what was not written so, and std::invalid_argument for a sound file of
// another content or a newer format.
class CheckpointReader {
 public:
  // Reads the header and the config, whatever the content is.
  explicit CheckpointReader(const std::filesystem::path& path);
  CheckpointReader(const std::filesystem::path& path, pb::HeaderRecord::Content content);

  std::uint32_t version() const { return header_.format_version(); }
  const Config& config() const { return config_; }
  pb::HeaderRecord::Content content() const { return header_.content(); }
  const std::filesystem::path& path() const { return records_.path(); }

  // Goes to the start of a section, once the last one is read whole. False if the file has no such
  // section. Version 1 marks none, so its sections are asked for in the order they were written in.
  bool FindSection(std::string_view name);
  void EnterSection(std::string_view name) { Require(FindSection(name), "its list of sections"); }

  // The next record, which must be of this kind. It is valid until the one after.
  const pb::Record& Read(pb::Record::KindCase kind);
  // What WriteCounts wrote. Each passes IsCount.
  template <std::size_t kCount>
  std::array<std::int64_t, kCount> ReadCounts() {
    const auto& stored = Read(pb::Record::kCounts).counts().count();
    Require(std::ssize(stored) == kCount && std::ranges::all_of(stored, IsCount), "a counter");
    std::array<std::int64_t, kCount> counts{};
    std::ranges::copy(stored, counts.begin());
    return counts;
  }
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
  // Reads the end, after which nothing may follow. Returns the sections that were not asked for.
  std::vector<Section> Finish();

  // Call this before allocating on the file's word.
  void RequireRoomFor(double bytes) const;
  void Require(bool sound, std::string_view what) const;

 private:
  const pb::Record& Peek();
  void PassOver(std::string name);
  void ReadBytes(std::span<std::byte> bytes);

  RecordReader records_;
  pb::HeaderRecord header_;
  pb::Record record_;
  std::deque<pb::Record> ahead_;  // What comes next, before the rest of the file.
  std::vector<Section> passed_;
  double passed_bytes_ = 0;
  Config config_;
};

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_CHECKPOINT_H_
