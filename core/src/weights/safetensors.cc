#include "core/src/weights/safetensors.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"

namespace saltus {
namespace internal {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");
constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::uint64_t kLongestHeader = std::uint64_t{16} << 20;  // Over 100,000 tensors.

}  // namespace

void WriteSafetensors(const std::filesystem::path& path, const Layout& layout,
                      std::span<const float> weights, const Metadata& metadata) {
  layout.RequireSize(weights.size());
  Json tensors = Json::object();
  for (const Layout::Tensor& tensor : layout.tensors()) {
    if (tensor.name == kMetadataKey) Refuse("safetensors reserves the name {}", kMetadataKey);
    tensors[tensor.name] = {
        {"dtype", "F32"},
        {"shape", tensor.shape},
        {"data_offsets",
         {tensor.offset * sizeof(float), (tensor.offset + tensor.size) * sizeof(float)}}};
  }
  if (!metadata.empty()) tensors[kMetadataKey] = metadata;
  std::string header;
  try {
    header = tensors.dump();
  } catch (const Json::type_error&) {
    Refuse("cannot write {}: a tensor's name is not UTF-8", path.string());
  }
  header.resize(RoundUp(header.size(), 8), ' ');
  const std::uint64_t length = header.size();
  if (length > kLongestHeader) {
    Refuse("cannot write {}: its header would be over {} bytes", path.string(), kLongestHeader);
  }
  WriteAtomically(path, [&](File& file) {
    file.Write(std::as_bytes(std::span(&length, 1)));
    file.Write(header);
    file.Write(std::as_bytes(weights));
  });
}

SafetensorsReader::SafetensorsReader(const std::filesystem::path& path) : file_(path, O_RDONLY) {
  std::uint64_t length = 0;
  if (file_.Read(std::as_writable_bytes(std::span(&length, 1))) != sizeof(length) ||
      length > file_.Size() - sizeof(length)) {
    Reject("not a safetensors file, or one that is cut short");
  }
  if (length > kLongestHeader) Reject(fmt::format("its header is over {} bytes", kLongestHeader));
  std::string header(length, '\0');
  file_.Read(std::as_writable_bytes(std::span(header)));
  try {
    ParseHeader(header, length + sizeof(length));
  } catch (const Json::exception& error) {
    Reject(fmt::format("its safetensors header is damaged ({})", Quoted(error.what())));
  }
}

void SafetensorsReader::ParseHeader(const std::string& header, std::uint64_t data_begin) {
  const Json tensors = Json::parse(header);
  const std::uint64_t data_size = file_.Size() - data_begin;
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
  Refuse("{}: {}", file_.path().string(), problem);
}

const SafetensorsReader::Entry& SafetensorsReader::Match(const Layout::Tensor& tensor) const {
  const std::string name = Quoted(tensor.name);
  const auto found = entries_.find(tensor.name);
  if (found == entries_.end()) Reject(fmt::format("it has no tensor named {}", name));
  const Entry& entry = found->second;
  if (entry.shape != tensor.shape) {
    Reject(fmt::format("tensor {} has shape [{}], but [{}] is needed", name,
                       fmt::join(entry.shape, ", "), fmt::join(tensor.shape, ", ")));
  }
  if (entry.type != "F32")
    Reject(fmt::format("tensor {} has type {}, not F32", name, Quoted(entry.type)));
  if (entry.end - entry.begin != tensor.size * sizeof(float)) {
    Reject(fmt::format("the bytes of tensor {} do not fit its shape", name));
  }
  return entry;
}

std::vector<float> SafetensorsReader::Read(const Layout& layout) {
  std::uint64_t bytes = 0;
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const Entry& entry = Match(tensor);
    bytes += entry.end - entry.begin;
  }
  if (bytes > file_.Size()) Reject("its tensors overlap");
  std::vector<float> weights(layout.size());
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const auto target = std::as_writable_bytes(std::span(&weights[tensor.offset], tensor.size));
    file_.Seek(Match(tensor).begin);
    if (file_.Read(target) != target.size()) Reject("it is cut short");
  }
  return weights;
}

}  // namespace internal

void SaveWeights(const std::filesystem::path& path, const Layout& layout,
                 View<const float> weights) {
  internal::WriteSafetensors(path, layout, weights);
}

void LoadWeights(const std::filesystem::path& path, const Layout& layout, View<float> weights) {
  layout.RequireSize(weights.size());
  const std::vector<float> read = internal::SafetensorsReader(path).Read(layout);
  std::copy(read.begin(), read.end(), weights.begin());
}

}  // namespace saltus
