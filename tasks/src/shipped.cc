#include "tasks/src/shipped.h"

#include <fmt/ranges.h>

#include <set>
#include <string>

#include "base/src/errors.h"
#include "base/src/system.h"

namespace saltus::internal {

std::filesystem::path ShippedFile(const std::filesystem::path& name) {
  const std::filesystem::path folder = OwnBinary().parent_path();
  if (folder.empty()) return {};
  for (const std::filesystem::path& prefix : {folder, folder.parent_path()}) {
    if (std::error_code absent; std::filesystem::exists(prefix / name, absent))
      return std::filesystem::canonical(prefix / name);
  }
  return {};
}

std::filesystem::path FindConfig(const std::filesystem::path& path) {
  if (path.has_parent_path() || path.has_extension()) return path;
  // A run folder may well be named after its config.
  const bool exists = std::filesystem::exists(path);
  if (exists && !std::filesystem::is_directory(path)) return path;
  const std::filesystem::path folder = ShippedFile("share/saltus/configs");
  if (folder.empty()) return path;
  std::set<std::string> names;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.extension() != ".txtpb") continue;
    if (file.stem() == path) return file;
    names.insert(file.stem().string());
  }
  if (exists) return path;
  Refuse("cannot open {}: there is no such file, and the shipped configs are {}", path.string(),
         fmt::join(names, ", "));
}

}  // namespace saltus::internal
