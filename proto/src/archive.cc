#include "proto/src/archive.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/src/errors.h"
#include "proto/src/settings.h"

namespace saltus::internal {
namespace {

std::string_view Describe(pb::HeaderRecord::Content content) {
  if (content == pb::HeaderRecord::OPTIMIZER) return "an optimizer";
  if (content == pb::HeaderRecord::AGGREGATOR) return "an aggregator";
  if (content == pb::HeaderRecord::FEDERATION) return "a federation";
  return content == pb::HeaderRecord::SEARCH ? "a search" : "something unknown";
}

}  // namespace

void ArchiveWriter::Write(const pb::Record& record) {
  record.SerializeToString(&encoded_);
  records_.Write(encoded_);
}

void ArchiveWriter::WriteBytes(std::span<const std::byte> bytes) {
  constexpr std::size_t kChunkBytes = 1 << 18;  // Its copies stay in the cache.
  pb::Record record;
  for (std::size_t done = 0; done < bytes.size(); done += kChunkBytes) {
    record.mutable_chunk()->assign(reinterpret_cast<const char*>(&bytes[done]),
                                   std::min(kChunkBytes, bytes.size() - done));
    Write(record);
  }
}

void WriteArchive(const std::filesystem::path& path, pb::HeaderRecord::Content content,
                  const Config& config, FunctionRef<void(ArchiveWriter&)> write) {
  WriteAtomically(path, [&](File& file) {
    RecordWriter records(file);
    ArchiveWriter archive(records);
    pb::Record record;
    record.mutable_header()->set_format_version(kFormatVersion);
    record.mutable_header()->set_content(content);
    archive.Write(record);
    record.set_config(config.ToText());
    archive.Write(record);
    write(archive);
    record.set_end(true);
    archive.Write(record);
    records.Flush();
  });
}

ArchiveReader::ArchiveReader(const std::filesystem::path& path, pb::HeaderRecord::Content content)
    : records_(path), content_(content) {
  const pb::HeaderRecord& header = Read(pb::Record::kHeader).header();
  Require(header.format_version() > 0, "the format version");
  if (header.format_version() > kFormatVersion) {
    Refuse("{}: it has format version {}, but this Saltus reads up to version {}; use a newer one",
           path.string(), header.format_version(), kFormatVersion);
  }
  if (header.content() != content)
    Refuse("{}: it holds {}, not {}", path.string(), Describe(header.content()), Describe(content));
  config_ = ParseConfigFrom(Read(pb::Record::kConfig).config(), path.string() + ": config line ");
}

const pb::Record& ArchiveReader::Read(pb::Record::KindCase kind) {
  const std::string_view bytes = records_.Read();
  Require(record_.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
              record_.kind_case() == kind,
          "the order of its records");
  return record_;
}

void ArchiveReader::ReadBytes(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const std::string& chunk = Read(pb::Record::kChunk).chunk();
    Require(chunk.size() <= bytes.size(), "the length of an array");
    std::memcpy(bytes.data(), chunk.data(), chunk.size());
    bytes = bytes.subspan(chunk.size());
  }
}

void ArchiveReader::ReadWithin(std::span<double> values, double limit) {
  ReadArray(values);
  Require(std::all_of(values.begin(), values.end(),
                      [&](double value) { return std::abs(value) <= limit; }),
          "a number");
}

void ArchiveReader::Finish() {
  Read(pb::Record::kEnd);
  Require(records_.bytes_left() == 0, "its end");
}

void ArchiveReader::RequireRoomFor(double bytes) const {
  if (bytes > static_cast<double>(records_.bytes_left()))
    records_.Reject("it is cut short or damaged: it promises more than it holds");
}

void ArchiveReader::Require(bool sound, std::string_view what) const {
  if (!sound) records_.Reject(fmt::format("it is damaged: {} is wrong", what));
}

}  // namespace saltus::internal
