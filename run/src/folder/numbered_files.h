#ifndef SALTUS_RUN_SRC_FOLDER_NUMBERED_FILES_H_
#define SALTUS_RUN_SRC_FOLDER_NUMBERED_FILES_H_

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::internal {

// Files that are named for a generation.
struct NumberedFiles {
  std::string NameOf(std::int64_t generation) const {
    return fmt::format("{}{:09}{}", prefix, generation, extension);
  }

  // Those in the folder that have `suffix` added to their names, newest first.
  std::vector<std::filesystem::path> List(const std::filesystem::path& folder,
                                          std::string_view suffix = "") const {
    std::map<std::int64_t, std::filesystem::path, std::greater<>> found;
    if (!is_directory(folder)) return {};
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      std::int64_t generation = 0;
      std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(),
                      generation);
      if (name == NameOf(generation).append(suffix)) found[generation] = entry.path();
    }
    std::vector<std::filesystem::path> paths;
    paths.reserve(found.size());
    for (const auto& entry : found) paths.push_back(entry.second);
    return paths;
  }

  std::string_view prefix;
  std::string_view extension;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_NUMBERED_FILES_H_
