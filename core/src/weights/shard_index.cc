#include "core/src/weights/shard_index.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "base/src/errors.h"
#include "base/src/files.h"

namespace saltus::internal {
namespace {

constexpr std::uint64_t kLongestShardIndex = std::uint64_t{16} << 20;
constexpr std::size_t kMostShardFiles = 512;  // All are open at once.

bool IsBareFileName(const std::string& name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

}  // namespace

bool ShardIndex::IsAt(const std::filesystem::path& path) {
  return path.filename() == "index.json" || path.native().ends_with(".index.json");
}

ShardIndex ShardIndex::Read(const std::filesystem::path& path) {
  File file(path, O_RDONLY);
  if (file.Size() > kLongestShardIndex)
    Refuse("{}: an index of shards may have {} bytes", path.string(), kLongestShardIndex);
  std::string text(file.Size(), '\0');
  text.resize(file.Read(std::as_writable_bytes(std::span(text))));
  ShardIndex index;
  try {
    using Object = const nlohmann::json::object_t&;
    const nlohmann::json root = nlohmann::json::parse(text);
    for (const auto& [tensor, shard] : root.at("weight_map").get_ref<Object>())
      index.tensors_by_shard[shard.get<std::string>()].push_back(tensor);
    if (const auto found = root.find("metadata"); found != root.end() && found->is_object()) {
      for (const auto& [key, value] : found->get_ref<Object>()) {
        if (value.is_string()) index.metadata[key] = value.get<std::string>();
      }
    }
  } catch (const nlohmann::json::exception& error) {
    Refuse("{}: it is not an index of shards, with a weight_map from tensors to files ({})",
           path.string(), Quoted(error.what()));
  }
  if (index.tensors_by_shard.size() > kMostShardFiles) {
    Refuse("{}: it names {} shards, and may name {}", path.string(), index.tensors_by_shard.size(),
           kMostShardFiles);
  }
  for (const auto& entry : index.tensors_by_shard) {
    if (!IsBareFileName(entry.first))
      Refuse("{}: the shard {} must be the name of a file in the index's own folder", path.string(),
             Quoted(entry.first));
  }
  return index;
}

}  // namespace saltus::internal
