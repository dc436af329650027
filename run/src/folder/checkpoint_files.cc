#include "run/src/folder/checkpoint_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

#include "base/src/errors.h"
#include "base/src/records.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "generation-";

std::string NameOf(std::int64_t generation) {
  return fmt::format("{}{:09}.ckpt", kPrefix, generation);
}

// The files whose names are a checkpoint's with `suffix` added, newest first.
std::vector<fs::path> List(const fs::path& folder, std::string_view suffix) {
  std::map<std::int64_t, fs::path, std::greater<>> found;
  if (!fs::is_directory(folder)) return {};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    std::int64_t generation = 0;
    std::from_chars(name.data() + std::min(kPrefix.size(), name.size()), name.data() + name.size(),
                    generation);
    if (name == NameOf(generation).append(suffix)) found[generation] = entry.path();
  }
  std::vector<fs::path> paths;
  paths.reserve(found.size());
  for (const auto& entry : found) paths.push_back(entry.second);
  return paths;
}

}  // namespace

std::vector<fs::path> ListCheckpoints(const fs::path& folder) { return List(folder, ""); }

void SaveCheckpoint(const Stepper& stepper, const fs::path& folder, std::int64_t keep) {
  // What a killed run was writing would only take up room.
  for (const fs::path& partial : List(folder, kPartialSuffix)) fs::remove(partial);
  stepper.Save(folder / NameOf(stepper.report().generation));
  const std::vector<fs::path> checkpoints = ListCheckpoints(folder);
  for (std::size_t i = keep; i < checkpoints.size(); ++i) fs::remove(checkpoints[i]);
}

fs::path LoadNewestCheckpoint(Stepper& stepper, const fs::path& folder,
                              FunctionRef<void(const std::string&)> notify) {
  const std::vector<fs::path> checkpoints = ListCheckpoints(folder);
  std::vector<std::string> damage;
  for (const fs::path& checkpoint : checkpoints) {
    try {
      stepper.Load(checkpoint);
    } catch (const DamagedFile& error) {
      damage.emplace_back(error.what());
      continue;
    }
    for (std::size_t i = 0; i < damage.size(); ++i) {
      fs::rename(checkpoints[i], checkpoints[i].string() + ".damaged");
      notify(damage[i] + "; falling back to an older checkpoint");
    }
    notify(fmt::format("resuming after generation {}, from {}", stepper.report().generation,
                       checkpoint.string()));
    return checkpoint;
  }
  Refuse("no checkpoint in {} can be loaded: {}", folder.string(), fmt::join(damage, "; "));
}

}  // namespace saltus::internal
