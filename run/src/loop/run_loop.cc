#include "run/src/loop/run_loop.h"

#include <glog/logging.h>

#include <optional>

#include "proto/src/strategy_rules.h"
#include "run/src/folder/run_folder.h"
#include "run/src/loop/explanation.h"
#include "run/src/loop/shared_file.h"

namespace saltus::internal {
namespace {

using WriteWeights = FunctionRef<void(const std::filesystem::path&)>;

class Loop {
 public:
  Loop(Stepper& stepper, const Launch& launch, RunFolder* folder, WriteWeights write_weights)
      : stepper_(stepper), launch_(launch), folder_(folder), write_weights_(write_weights) {}

  StopReason Run() {
    const std::atomic<bool> never = false;
    const std::atomic<bool>& interrupt =
        launch_.options.interrupt != nullptr ? *launch_.options.interrupt : never;
    const Report& report = stepper_.report();
    Guarded([&] { stepper_.Start(); });
    Record();
    for (bool go_on = true; report.stop_reason == StopReason::kNone;) {
      if (!go_on) return StopReason::kObserver;
      Guarded([&] { go_on = stepper_.Step(interrupt); });
      if (!go_on && report.stop_reason == StopReason::kNone) return StopReason::kInterrupted;
      if (!go_on) break;
      Record();
      Guarded([&] {
        for (const Observer& observer : launch_.options.observers)
          go_on &= observer(report) == Verdict::kContinue;
        go_on = !launch_.team.Any(!go_on);
      });
    }
    return report.stop_reason;
  }

 private:
  // The weights follow the checkpoints, so that a run under way, or a killed one, can be tested.
  void Record() {
    if (folder_ == nullptr || !folder_->Record()) return;
    write_weights_(folder_->path());
    folder_->RestartInterval();
  }

  // Runs a user's code. If it throws, the work so far is saved, and its exception goes on.
  template <class Action>
  void Guarded(Action action) {
    try {
      action();
    } catch (...) {
      try {
        if (folder_ != nullptr && stepper_.CanSave()) {
          folder_->Checkpoint();
          write_weights_(folder_->path());
        }
      } catch (const std::exception& error) {
        launch_.Notify(error.what());
      }
      throw;
    }
  }

  Stepper& stepper_;
  const Launch& launch_;
  RunFolder* folder_;
  WriteWeights write_weights_;
};

}  // namespace

RunSummary RunLoop(Stepper& stepper, const Launch& launch,
                   FunctionRef<void(const std::filesystem::path&)> write_weights) {
  std::optional<RunFolder> folder;
  if (launch.team.leads() && !launch.options.folder.empty()) folder.emplace(launch, stepper);
  ShareFile(launch.team, folder ? folder->loaded() : "",
            [&](const std::filesystem::path& checkpoint) { stepper.Load(checkpoint); });
  const StopReason reason = Loop(stepper, launch, folder ? &*folder : nullptr, write_weights).Run();
  if (folder && (reason != StopReason::kInterrupted || stepper.CanSave())) {
    folder->Checkpoint();
    write_weights(folder->path());
  }
  const Report& report = stepper.report();
  RunSummary summary{reason,
                     report.generation,
                     report.evaluations,
                     report.failures,
                     report.steps,
                     report.seconds,
                     report.best_ever,
                     report.restarts,
                     report.stop_detail,
                     StrategyName(launch.config()),
                     ExplainEnding(reason, launch.config(), report)};
  VLOG(1) << "the run of " << summary.strategy << " ended: " << summary.explanation;
  return summary;
}

}  // namespace saltus::internal
