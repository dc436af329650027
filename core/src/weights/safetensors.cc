#include "core/src/weights/safetensors.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "core/src/weights/shard_index.h"

namespace saltus {
namespace internal {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");
constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::uint64_t kLongestHeader = std::uint64_t{16} << 20;  // Over 100,000 tensors.

float FromHalf(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 == 0 ? magnitude : -magnitude;
}

float FromBrainHalf(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

float FromDouble(double value) {
  return static_cast<float>(std::abs(value) > std::numeric_limits<float>::max() ? value * INFINITY
                                                                                : value);
}

template <class Stored, float (*kConvert)(Stored)>
float Decode(const std::byte* bytes) {
  Stored stored;
  std::memcpy(&stored, bytes, sizeof(stored));
  return kConvert(stored);
}

struct NumberType {
  std::size_t bytes;
  float (*decode)(const std::byte*);  // Null for float itself.
};

const NumberType* TypeNamed(const std::string& name) {
  static const std::map<std::string, NumberType> kTypes = {
      {"F32", {4, nullptr}},
      {"F64", {8, Decode<double, FromDouble>}},
      {"F16", {2, Decode<std::uint16_t, FromHalf>}},
      {"BF16", {2, Decode<std::uint16_t, FromBrainHalf>}}};
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? nullptr : &found->second;
}

}  // namespace

void RequireStorableName(const std::string& name) {
  if (name == kMetadataKey) Refuse("the name {} is reserved in weights files", name);
  try {
    static_cast<void>(Json(name).dump());
  } catch (const Json::type_error&) {
    Refuse("the name {} is not UTF-8, as weights files need", Quoted(name));
  }
}

namespace {

void WriteTensors(const std::filesystem::path& path, const Layout& layout,
                  std::span<const ConstValues> rows, bool stacked, const Metadata& metadata,
                  const ExactTensors& exact) {
  for (const ConstValues& row : rows) layout.RequireSize(SizeOf(row));
  const std::size_t value_bytes = BytesOf(rows[0]).size() / layout.size();
  Json tensors = Json::object();
  std::size_t end = 0;
  const auto describe = [&](const std::string& name, const char* type,
                            std::vector<std::int64_t> shape, std::size_t bytes) {
    if (stacked) shape.insert(shape.begin(), std::ssize(rows));
    RequireStorableName(name);
    if (tensors.contains(name))
      Refuse("cannot write {}: the name {} is reserved", path.string(), name);
    tensors[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", {end, end + bytes}}};
    end += bytes;
  };
  // The doubles come first, so that they are aligned.
  for (const auto& [name, values] : exact)
    describe(name, "F64", {std::ssize(values) / std::ssize(rows)}, values.size() * sizeof(double));
  for (const Layout::Tensor& tensor : layout.tensors())
    describe(tensor.name, value_bytes == sizeof(float) ? "F32" : "F64", tensor.shape,
             rows.size() * tensor.size * value_bytes);
  if (!metadata.empty()) tensors[kMetadataKey] = metadata;
  std::string header;
  try {
    header = tensors.dump();
  } catch (const Json::type_error&) {
    Refuse("cannot write {}: its metadata is not UTF-8", path.string());
  }
  header.resize(RoundUp(header.size(), 8), ' ');
  const std::uint64_t length = header.size();
  if (length > kLongestHeader) {
    Refuse("cannot write {}: its header would be over {} bytes", path.string(), kLongestHeader);
  }
  WriteAtomically(path, [&](File& file) {
    file.Write(std::as_bytes(std::span(&length, 1)));
    file.Write(header);
    for (const auto& entry : exact) file.Write(std::as_bytes(std::span(entry.second)));
    if (!stacked) return file.Write(BytesOf(rows[0]));
    std::vector<std::byte> bytes;
    for (const Layout::Tensor& tensor : layout.tensors()) {
      bytes.clear();
      for (const ConstValues& row : rows) {
        const auto own =
            BytesOf(row).subspan(tensor.offset * value_bytes, tensor.size * value_bytes);
        bytes.insert(bytes.end(), own.begin(), own.end());
      }
      file.Write(bytes);
    }
  });
}

}  // namespace

void WriteSafetensors(const std::filesystem::path& path, const Layout& layout, ConstValues weights,
                      const Metadata& metadata, const ExactTensors& exact) {
  WriteTensors(path, layout, {&weights, 1}, false, metadata, exact);
}

void WriteSafetensorRows(const std::filesystem::path& path, const Layout& layout,
                         std::span<const ConstValues> rows, const Metadata& metadata,
                         const ExactTensors& exact) {
  WriteTensors(path, layout, rows, true, metadata, exact);
}

SafetensorsReader::SafetensorsReader(const WeightsSource& source) : SafetensorsReader(source.path) {
  if (!source.row) return;
  for (auto& [name, entry] : entries_) {
    const auto rows = static_cast<std::uint64_t>(entry.shape.empty() ? 0 : entry.shape[0]);
    if (*source.row >= rows)
      Reject(fmt::format("it has no member {}; its {} members are numbered from 0", *source.row,
                         rows));
    const std::uint64_t bytes = (entry.end - entry.begin) / rows;
    entry.begin += *source.row * bytes;
    entry.end = entry.begin + bytes;
    entry.shape.erase(entry.shape.begin());
  }
}

SafetensorsReader::SafetensorsReader(const std::filesystem::path& path) : path_(path) {
  if (ShardIndex::IsAt(path)) {
    JoinShards();
  } else {
    ReadHeader();
  }
}

void SafetensorsReader::JoinShards() {
  const ShardIndex index = ShardIndex::Read(path_);
  metadata_ = index.metadata;
  for (const auto& [name, tensors] : index.tensors_by_shard) {
    if (ShardIndex::IsAt(name)) Reject(fmt::format("the shard {} is an index too", Quoted(name)));
    SafetensorsReader shard(path_.parent_path() / name);
    for (const std::string& tensor : tensors) {
      if (!shard.entries_.contains(tensor))
        Reject(fmt::format("the shard {} has no tensor named {}", Quoted(name), Quoted(tensor)));
    }
    // Tensors that the index omits count too, since a reader may take one's absence for a choice.
    for (auto& [tensor, entry] : shard.entries_) {
      entry.file = files_.size();
      if (std::binary_search(tensors.begin(), tensors.end(), tensor)) entries_.erase(tensor);
      entries_.emplace(tensor, entry);
    }
    for (const auto& [key, value] : shard.metadata_) {
      if (metadata_.emplace(key, value).first->second != value) disputed_.insert(key);
    }
    files_.push_back(std::move(shard.files_.front()));
  }
}

void SafetensorsReader::ReadHeader() {
  File& file = *files_.emplace_back(std::make_unique<File>(path_, O_RDONLY));
  std::uint64_t length = 0;
  if (file.Read(std::as_writable_bytes(std::span(&length, 1))) != sizeof(length) ||
      length > file.Size() - sizeof(length)) {
    Reject("not a safetensors file, or one that is cut short");
  }
  if (length > kLongestHeader) Reject(fmt::format("its header is over {} bytes", kLongestHeader));
  std::string header(length, '\0');
  file.Read(std::as_writable_bytes(std::span(header)));
  try {
    ParseHeader(header, length + sizeof(length));
  } catch (const Json::exception& error) {
    Reject(fmt::format("its safetensors header is damaged ({})", Quoted(error.what())));
  }
}

void SafetensorsReader::ParseHeader(const std::string& header, std::uint64_t data_begin) {
  const Json tensors = Json::parse(header);
  const std::uint64_t data_size = files_.front()->Size() - data_begin;
  for (const auto& [name, description] : tensors.get_ref<const Json::object_t&>()) {
    if (name == kMetadataKey) {
      if (!description.is_null()) description.get_to(metadata_);
      continue;
    }
    for (const char* key : {"shape", "data_offsets"}) {
      for (const Json& number : description.at(key)) {
        if (!number.is_number_unsigned())
          Reject(fmt::format("tensor {} has a damaged {}", Quoted(name), key));
      }
    }
    const auto [begin, end] = description.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    if (begin > end || end > data_size) {
      Reject(fmt::format("tensor {} lies outside the file, which may be cut short", Quoted(name)));
    }
    entries_[name] = {description.at("dtype"), description.at("shape"), data_begin + begin,
                      data_begin + end};
  }
}

void SafetensorsReader::Reject(std::string_view problem) const {
  Refuse("{}: {}", path_.string(), problem);
}

const std::string& SafetensorsReader::Text(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) Reject(fmt::format("its metadata has no \"{}\"", key));
  if (disputed_.contains(key)) Reject(fmt::format("its shards differ in their \"{}\"", key));
  return found->second;
}

void SafetensorsReader::RequireFormat(const std::string& key, std::string_view version) const {
  if (Text(key) == version) return;
  Reject(fmt::format("its {} format is {}, but this version of Saltus reads format {}", key,
                     Quoted(Text(key)), version));
}

const SafetensorsReader::Entry& SafetensorsReader::Match(const Layout::Tensor& tensor) const {
  const std::string name = Quoted(tensor.name);
  const auto found = entries_.find(tensor.name);
  if (found == entries_.end()) {
    constexpr int kListed = 12;
    std::string names;
    int listed = 0;
    for (auto entry = entries_.begin(); entry != entries_.end() && listed++ < kListed; ++entry)
      names.append(" ").append(Quoted(entry->first));
    Reject(
        fmt::format("it has no tensor named {}; among its {} are{}", name, entries_.size(), names));
  }
  const Entry& entry = found->second;
  if (entry.shape != tensor.shape) {
    Reject(fmt::format("tensor {} has shape [{}], but [{}] is needed", name,
                       fmt::join(entry.shape, ", "), fmt::join(tensor.shape, ", ")));
  }
  const NumberType* type = TypeNamed(entry.type);
  if (type == nullptr) {
    Reject(
        fmt::format("tensor {} has type {}, not F32, F64, F16 or BF16", name, Quoted(entry.type)));
  }
  if (entry.end - entry.begin != tensor.size * type->bytes) {
    Reject(fmt::format("the bytes of tensor {} do not fit its shape", name));
  }
  return entry;
}

void SafetensorsReader::ReadBytes(const Entry& entry, std::span<std::byte> bytes) {
  if (files_[entry.file]->Read(bytes) != bytes.size()) Reject("it is cut short");
}

void SafetensorsReader::ReadTensor(const Entry& entry, std::span<float> values) {
  files_[entry.file]->Seek(entry.begin);
  const NumberType& type = *TypeNamed(entry.type);
  if (type.decode == nullptr) return ReadBytes(entry, std::as_writable_bytes(values));
  constexpr std::size_t kBatch = 8192;
  std::vector<std::byte> stored;
  for (std::size_t done = 0; done < values.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, values.size() - done);
    stored.resize(count * type.bytes);
    ReadBytes(entry, stored);
    for (std::size_t i = 0; i < count; ++i) values[done + i] = type.decode(&stored[i * type.bytes]);
  }
}

std::vector<double> SafetensorsReader::ReadExact(const std::string& name, std::size_t size) {
  std::vector<double> values =
      ReadDoubles(Layout(std::vector<TensorShape>{{name, {static_cast<std::int64_t>(size)}}}));
  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }))
    Reject(fmt::format("tensor {} is not finite", Quoted(name)));
  return values;
}

std::vector<float> SafetensorsReader::Read(const Layout& layout) {
  std::uint64_t bytes = 0;
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const Entry& entry = Match(tensor);
    bytes += entry.end - entry.begin;
  }
  std::uint64_t stored = 0;
  for (const std::unique_ptr<File>& file : files_) stored += file->Size();
  if (bytes > stored) Reject("its tensors overlap");
  std::vector<float> weights(layout.size());
  for (const Layout::Tensor& tensor : layout.tensors()) {
    ReadTensor(Match(tensor), std::span(weights).subspan(tensor.offset, tensor.size));
  }
  return weights;
}

bool SafetensorsReader::HoldsDoubles(const Layout& layout) const {
  return std::any_of(layout.tensors().begin(), layout.tensors().end(),
                     [&](const Layout::Tensor& tensor) { return Match(tensor).type == "F64"; });
}

std::vector<double> SafetensorsReader::ReadDoubles(const Layout& layout) {
  const std::vector<float> floats = Read(layout);
  std::vector<double> values(floats.begin(), floats.end());
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const Entry& entry = Match(tensor);
    if (entry.type != "F64") continue;
    files_[entry.file]->Seek(entry.begin);
    ReadBytes(entry, std::as_writable_bytes(std::span(values).subspan(tensor.offset, tensor.size)));
  }
  return values;
}

}  // namespace internal

void SaveWeights(const std::filesystem::path& path, const Layout& layout,
                 View<const float> weights) {
  internal::WriteSafetensors(path, layout, std::span<const float>(weights));
}

void LoadWeights(const std::filesystem::path& path, const Layout& layout, View<float> weights) {
  layout.RequireSize(weights.size());
  const std::vector<float> read = internal::SafetensorsReader(path).Read(layout);
  std::copy(read.begin(), read.end(), weights.begin());
}

}  // namespace saltus
