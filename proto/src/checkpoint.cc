#include "proto/src/checkpoint.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/src/errors.h"
#include "proto/src/settings.h"

namespace saltus::internal {
namespace {

std::string_view Describe(pb::HeaderRecord::Content content) {
  if (content == pb::HeaderRecord::OPTIMIZER) return "an optimizer";
  if (content == pb::HeaderRecord::AGGREGATOR) return "an aggregator";
  if (content == pb::HeaderRecord::FEDERATION) return "a federation";
  if (content == pb::HeaderRecord::WEIGHTLESS) return "the run of a module";
  return content == pb::HeaderRecord::SEARCH ? "a search" : "something unknown";
}

}  // namespace

void CheckpointWriter::BeginSection(std::string_view name) {
  pb::Record record;
  record.set_section(std::string(name));
  Write(record);
}

void CheckpointWriter::Write(const Section& section) {
  BeginSection(section.name);
  for (const pb::Record& record : section.records) Write(record);
}

void CheckpointWriter::Write(const pb::Record& record) {
  CHECK(record.SerializeToString(&encoded_));
  records_.Write(encoded_);
}

void CheckpointWriter::WriteCounts(std::initializer_list<std::int64_t> counts) {
  pb::Record record;
  record.mutable_counts()->mutable_count()->Add(counts.begin(), counts.end());
  Write(record);
}

void CheckpointWriter::WriteBytes(std::span<const std::byte> bytes) {
  constexpr std::size_t kChunkBytes = 1 << 18;  // Its copies stay in the cache.
  pb::Record record;
  for (std::size_t done = 0; done < bytes.size(); done += kChunkBytes) {
    record.mutable_chunk()->assign(reinterpret_cast<const char*>(&bytes[done]),
                                   std::min(kChunkBytes, bytes.size() - done));
    Write(record);
  }
}

void WriteCheckpoint(const std::filesystem::path& path, pb::HeaderRecord::Content content,
                     const Config& config, FunctionRef<void(CheckpointWriter&)> write) {
  WriteAtomically(path, [&](File& file) {
    RecordWriter records(file);
    CheckpointWriter checkpoint(records);
    pb::Record record;
    record.mutable_header()->set_format_version(kFormatVersion);
    record.mutable_header()->set_content(content);
    checkpoint.Write(record);
    record.set_config(config.ToText());
    checkpoint.Write(record);
    write(checkpoint);
    record.set_end(true);
    checkpoint.Write(record);
    records.Flush();
  });
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path) : records_(path) {
  header_ = Read(pb::Record::kHeader).header();
  Require(version() > 0, "the format version");
  if (version() > kFormatVersion) {
    Refuse("{}: it has format version {}, but this Saltus reads up to version {}; use a newer one",
           path.string(), version(), kFormatVersion);
  }
  config_ = ParseConfigFrom(Read(pb::Record::kConfig).config(), path.string() + ": config line ");
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path,
                                   pb::HeaderRecord::Content content)
    : CheckpointReader(path) {
  if (header_.content() != content)
    Refuse("{}: it holds {}, not {}", path.string(), Describe(header_.content()),
           Describe(content));
  if (content == pb::HeaderRecord::OPTIMIZER) return;
  const pb::Config& config = Settings::Of(config_).message;
  const bool federated =
      content == pb::HeaderRecord::AGGREGATOR || content == pb::HeaderRecord::FEDERATION;
  Require(config.has_federation() == federated &&
              config.task().has_module() == (content == pb::HeaderRecord::WEIGHTLESS),
          "its config");
}

const pb::Record& CheckpointReader::Peek() {
  if (ahead_.empty()) {
    const std::string_view bytes = records_.Read();
    Require(ahead_.emplace_back().ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
            "a record");
  }
  return ahead_.front();
}

const pb::Record& CheckpointReader::Read(pb::Record::KindCase kind) {
  Require(Peek().kind_case() == kind, "the order of its records");
  record_ = std::move(ahead_.front());
  ahead_.pop_front();
  return record_;
}

void CheckpointReader::PassOver(std::string name) {
  Section section{std::move(name)};
  while (!Peek().has_section() && !Peek().has_end()) {
    section.records.push_back(Read(Peek().kind_case()));
    passed_bytes_ += static_cast<double>(record_.ByteSizeLong());
  }
  passed_.push_back(std::move(section));
}

bool CheckpointReader::FindSection(std::string_view name) {
  if (version() == 1) return name != kNormalizerSection || Peek().has_moments();
  if (const auto passed = std::ranges::find(passed_, name, &Section::name);
      passed != passed_.end()) {
    ahead_.insert(ahead_.begin(), passed->records.begin(), passed->records.end());
    passed_.erase(passed);
    return true;
  }
  while (!Peek().has_end()) {
    if (Read(pb::Record::kSection).section() == name) return true;
    PassOver(record_.section());
  }
  return false;
}

void CheckpointReader::ReadBytes(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const std::string& chunk = Read(pb::Record::kChunk).chunk();
    Require(chunk.size() <= bytes.size(), "the length of an array");
    std::memcpy(bytes.data(), chunk.data(), chunk.size());
    bytes = bytes.subspan(chunk.size());
  }
}

void CheckpointReader::ReadWithin(std::span<double> values, double limit) {
  ReadArray(values);
  Require(std::all_of(values.begin(), values.end(),
                      [&](double value) { return std::abs(value) <= limit; }),
          "a number");
}

std::vector<Section> CheckpointReader::Finish() {
  if (version() == 1 && Peek().has_moments()) PassOver(std::string(kNormalizerSection));
  while (Peek().has_section()) PassOver(Read(pb::Record::kSection).section());
  Read(pb::Record::kEnd);
  Require(records_.bytes_left() == 0, "its end");
  return std::move(passed_);
}

void CheckpointReader::RequireRoomFor(double bytes) const {
  if (bytes > passed_bytes_ + static_cast<double>(records_.bytes_left()))
    records_.Reject("it is cut short or damaged: it promises more than it holds");
}

void CheckpointReader::Require(bool sound, std::string_view what) const {
  if (!sound) records_.Reject(fmt::format("it is damaged: {} is wrong", what));
}

}  // namespace saltus::internal
