#ifndef SALTUS_CORE_SRC_WEIGHTS_SHARD_INDEX_H_
#define SALTUS_CORE_SRC_WEIGHTS_SHARD_INDEX_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace saltus::internal {

// The JSON file that says which of several safetensors files holds each tensor.
struct ShardIndex {
  // Whether the name is index.json, or ends in .index.json.
  static bool IsAt(const std::filesystem::path& path);
  // Refuses a damaged index, and one that names a shard outside its own folder.
  static ShardIndex Read(const std::filesystem::path& path);

  std::map<std::string, std::vector<std::string>> tensors_by_shard;
  std::map<std::string, std::string> metadata;  // Only the values that are text.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_SHARD_INDEX_H_
