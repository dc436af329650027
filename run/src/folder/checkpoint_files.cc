#include "run/src/folder/checkpoint_files.h"

#include <fmt/format.h>

#include "base/src/errors.h"
#include "base/src/records.h"
#include "run/src/folder/numbered_files.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

constexpr NumberedFiles kCheckpointFiles{"generation-", ".ckpt"};

}  // namespace

std::vector<fs::path> ListCheckpoints(const fs::path& folder) {
  return kCheckpointFiles.List(folder);
}

void SaveCheckpoint(const Stepper& stepper, const fs::path& folder, std::int64_t keep) {
  // What a killed run was writing would only take up room.
  for (const fs::path& partial : kCheckpointFiles.List(folder, kPartialSuffix)) fs::remove(partial);
  stepper.Save(folder / kCheckpointFiles.NameOf(stepper.report().generation));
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
