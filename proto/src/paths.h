#ifndef SALTUS_PROTO_SRC_PATHS_H_
#define SALTUS_PROTO_SRC_PATHS_H_

#include <filesystem>
#include <string_view>

#include "proto/src/schema.h"

namespace saltus::internal {

// Makes each field that the schema marks as a path absolute, from `folder`, and clears empty ones.
void ResolvePaths(Message& message, const std::filesystem::path& folder);

// Whether any of those fields names nothing that exists.
bool HasMissingPath(const Message& message);

inline constexpr std::string_view kWeightsFile = "weights.safetensors";
// The run of a module keeps this file, and no weights.
inline constexpr std::string_view kMeritsFile = "fitness.bin";

// Says how to get the weights of such a run.
[[noreturn]] void RefuseRunOfModule(const std::filesystem::path& folder);

// The file that a path to weights stands for: itself, or the final weights if it is a run folder.
std::filesystem::path WeightsPath(const std::filesystem::path& path);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_PATHS_H_
