// WeightlessLog.

#include <utility>

#include "base/src/errors.h"
#include "proto/src/paths.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/weightless/log_files.h"
#include "saltus/weightless.h"

namespace saltus {

struct WeightlessLog::State {
  State(const std::filesystem::path& in, internal::CheckpointReader& checkpoint)
      : folder(std::filesystem::absolute(in)),
        saved(checkpoint),
        plan_state(
            std::make_shared<internal::PlanState>(saved.search.settings, saved.search.layout)),
        plan(plan_state),
        steps(*plan_state) {
    steps.Load(saved.record, saved.generations(), checkpoint);
    checkpoint.Finish();
    saved.RequireRowsIn(folder);
  }

  std::filesystem::path folder;
  internal::SavedLog saved;
  std::shared_ptr<const internal::PlanState> plan_state;
  WeightlessPlan plan;
  internal::Steps steps;
};

WeightlessLog::WeightlessLog(const std::filesystem::path& folder) {
  const std::vector<std::filesystem::path> checkpoints = internal::ListCheckpoints(folder);
  if (checkpoints.empty()) internal::Refuse("{} holds no checkpoint of a run", folder.string());
  try {
    internal::CheckpointReader checkpoint(checkpoints.front(), pb::HeaderRecord::WEIGHTLESS);
    state_ = std::make_shared<State>(folder, checkpoint);
  } catch (const internal::DamagedFile& error) {
    // An older checkpoint would silently give older weights.
    internal::Refuse("{}; resume the run to go back to an older checkpoint", error.what());
  }
}

const WeightlessPlan& WeightlessLog::plan() const { return state_->plan; }
std::int64_t WeightlessLog::generations() const { return state_->saved.generations(); }

void WeightlessLog::Replay(const WeightKeeper& keeper,
                           std::optional<std::int64_t> generations) const {
  const internal::SavedLog& saved = state_->saved;
  const std::int64_t end = generations.value_or(saved.generations());
  if (end < 0 || end > saved.generations())
    internal::Refuse("the run has generations 0 to {}, and not {}", saved.generations(), end);
  if (!keeper.apply) internal::Refuse("WeightKeeper::apply is an empty function");
  saved.RequireStart(keeper.checksum, state_->folder);
  const std::filesystem::path snapshot = keeper.load ? saved.FindSnapshot(state_->folder, end) : "";
  if (!snapshot.empty()) keeper.load(snapshot);
  internal::ReplayMerits(state_->folder / internal::kMeritsFile, state_->steps, plan().population(),
                         snapshot.empty() ? 0 : saved.record.snapshot().generation(), end, keeper);
}

}  // namespace saltus
