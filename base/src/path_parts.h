#ifndef SALTUS_BASE_SRC_PATH_PARTS_H_
#define SALTUS_BASE_SRC_PATH_PARTS_H_

#include <filesystem>

// These look only at a path's text.
namespace saltus::internal {

// Also of a path that ends in a slash.
inline std::filesystem::path LastName(const std::filesystem::path& path) {
  return (path / "").lexically_normal().parent_path().filename();
}

// The rest of `path` below `root`: "." for the root itself, and empty for a path outside it.
inline std::filesystem::path PathBelow(const std::filesystem::path& root,
                                       const std::filesystem::path& path) {
  const std::filesystem::path rest =
      path.lexically_normal().lexically_relative(root.lexically_normal());
  return rest.empty() || *rest.begin() == ".." ? std::filesystem::path() : rest;
}

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_PATH_PARTS_H_
