#include "core/src/run/run_loop.h"

#include <optional>

#include "base/src/errors.h"
#include "core/src/run/run_folder.h"

namespace saltus::internal {
namespace {

using WriteWeights = FunctionRef<void(const std::filesystem::path&)>;

class Loop {
 public:
  Loop(Stepper& stepper, const RunOptions& options, RunFolder* folder, WriteWeights write_weights)
      : stepper_(stepper), options_(options), folder_(folder), write_weights_(write_weights) {}

  StopReason Run() {
    const std::atomic<bool> never = false;
    const std::atomic<bool>& interrupt =
        options_.interrupt != nullptr ? *options_.interrupt : never;
    const Report& report = stepper_.report();
    Guarded([&] { stepper_.Start(); });
    Record();
    for (bool go_on = true; report.stop_reason == StopReason::kNone;) {
      if (!go_on) return StopReason::kObserver;
      Guarded([&] { go_on = stepper_.Step(interrupt); });
      if (!go_on) return StopReason::kInterrupted;
      Record();
      Guarded([&] {
        for (const Observer& observer : options_.observers)
          go_on &= observer(report) == Verdict::kContinue;
      });
    }
    return report.stop_reason;
  }

 private:
  // The weights follow the checkpoints, so that a run under way, or a killed one, can be tested.
  void Record() {
    if (folder_ != nullptr && folder_->Record()) write_weights_(folder_->path());
  }

  // Runs a user's code. If it throws, the work so far is saved, and its exception goes on.
  template <class Action>
  void Guarded(Action action) {
    try {
      action();
    } catch (...) {
      try {
        if (folder_ != nullptr && stepper_.CanSave()) folder_->Checkpoint();
      } catch (const std::exception& error) {
        Notify(options_, error.what());
      }
      throw;
    }
  }

  Stepper& stepper_;
  const RunOptions& options_;
  RunFolder* folder_;
  WriteWeights write_weights_;
};

}  // namespace

RunSummary RunLoop(Stepper& stepper, const Settings& settings, const RunOptions& options,
                   FunctionRef<void(const std::filesystem::path&)> write_weights) {
  for (const Observer& observer : options.observers) {
    if (!observer) Refuse("RunOptions::observers holds an empty function");
  }
  if (options.resume && options.folder.empty()) Refuse("RunOptions::resume needs a folder");
  std::optional<RunFolder> folder;
  if (!options.folder.empty()) folder.emplace(settings, options, stepper);
  const StopReason reason =
      Loop(stepper, options, folder ? &*folder : nullptr, write_weights).Run();
  if (folder) {
    folder->Checkpoint();
    write_weights(folder->path());
  }
  const Report& report = stepper.report();
  return {reason,       report.generation, report.evaluations, report.failures,
          report.steps, report.seconds,    report.best_ever};
}

}  // namespace saltus::internal
