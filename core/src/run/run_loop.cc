#include "core/src/run/run_loop.h"

#include <optional>

#include "base/src/errors.h"
#include "core/src/run/run_folder.h"

namespace saltus::internal {
namespace {

StopReason StepUntilStopped(Stepper& stepper, const RunOptions& options, RunFolder* folder) {
  stepper.Start();
  while (stepper.report().stop_reason == StopReason::kNone) {
    stepper.Step();
    const Report& report = stepper.report();
    if (folder != nullptr) folder->metrics().Add(report);
    bool stop = false;
    for (const Observer& observer : options.observers) stop |= observer(report) == Verdict::kStop;
    if (stop && report.stop_reason == StopReason::kNone) return StopReason::kObserver;
  }
  return stepper.report().stop_reason;
}

}  // namespace

RunSummary RunLoop(Stepper& stepper, const Settings& settings, const RunOptions& options,
                   FunctionRef<void(const std::filesystem::path&)> write_weights) {
  for (const Observer& observer : options.observers) {
    if (!observer) Refuse("RunOptions::observers holds an empty function");
  }
  std::optional<RunFolder> folder;
  if (!options.folder.empty()) folder.emplace(options.folder, settings);
  StopReason reason = StopReason::kNone;
  try {
    reason = StepUntilStopped(stepper, options, folder ? &*folder : nullptr);
  } catch (...) {
    if (folder) folder->metrics().Flush();
    throw;
  }
  if (folder) {
    folder->metrics().Flush();
    write_weights(folder->path());
  }
  const Report& report = stepper.report();
  return {reason,       report.generation, report.evaluations, report.failures,
          report.steps, report.seconds,    report.best_ever};
}

}  // namespace saltus::internal
