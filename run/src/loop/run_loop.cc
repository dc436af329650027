#include "run/src/loop/run_loop.h"

#include <glog/logging.h>

#include <utility>

#include "proto/src/strategy_rules.h"
#include "run/src/loop/explanation.h"
#include "run/src/loop/shared_file.h"

namespace saltus::internal {

// Runs a user's code. If it throws, the work so far is saved, and its exception goes on.
template <class Action>
void Loop::Guarded(Action action) {
  try {
    action();
  } catch (...) {
    SaveAfterError();
    throw;
  }
}

Loop::Loop(Stepper& stepper, const Launch& launch, WriteWeights write_weights)
    : stepper_(stepper), launch_(launch), write_weights_(std::move(write_weights)) {
  if (launch.team.leads() && !launch.options.folder.empty()) folder_.emplace(launch, stepper);
  ShareFile(launch.team, folder_ ? folder_->loaded() : "",
            [&](const std::filesystem::path& checkpoint) { stepper.Load(checkpoint); });
  Guarded([&] { stepper_.Start(); });
  Record();
}

StopReason Loop::reason() const {
  const StopReason steppers = stepper_.report().stop_reason;
  return steppers != StopReason::kNone ? steppers : own_reason_;
}

const std::atomic<bool>& Loop::interrupt() const {
  static const std::atomic<bool> never = false;
  return launch_.options.interrupt != nullptr ? *launch_.options.interrupt : never;
}

void Loop::Advance() {
  own_reason_ = StopReason::kNone;
  Guarded([&] {
    if (!stepper_.Step(interrupt())) own_reason_ = StopReason::kInterrupted;
  });
  if (own_reason_ != StopReason::kNone) return;
  Record();
  Guarded([&] {
    bool go_on = true;
    for (const Observer& observer : launch_.options.observers)
      go_on &= observer(stepper_.report()) == Verdict::kContinue;
    if (launch_.team.Any(!go_on)) own_reason_ = StopReason::kObserver;
  });
}

// The weights follow the checkpoints, so that a run under way, or a killed one, can be tested.
void Loop::Record() {
  if (!folder_ || !folder_->Record()) return;
  write_weights_(folder_->path());
  folder_->RestartInterval();
}

void Loop::Save() {
  if (!folder_) return;
  folder_->Checkpoint();
  write_weights_(folder_->path());
}

void Loop::SaveAfterError() {
  try {
    if (stepper_.CanSave()) Save();
  } catch (const std::exception& error) {
    launch_.Notify(error.what());
  }
}

RunSummary Loop::End() {
  if (running()) own_reason_ = StopReason::kObserver;
  Guarded([&] { stepper_.Finish(interrupt()); });
  if (reason() != StopReason::kInterrupted || stepper_.CanSave()) Save();
  const Report& report = stepper_.report();
  RunSummary summary{reason(),
                     report.generation,
                     report.evaluations,
                     report.failures,
                     report.steps,
                     report.seconds,
                     report.best_ever,
                     report.restarts,
                     report.stop_detail,
                     StrategyName(launch_.config()),
                     ExplainEnding(reason(), launch_.config(), report)};
  VLOG(1) << "the run of " << summary.strategy << " ended: " << summary.explanation;
  return summary;
}

RunSummary RunLoop(Stepper& stepper, const Launch& launch, Loop::WriteWeights write_weights) {
  Loop loop(stepper, launch, std::move(write_weights));
  while (loop.running()) loop.Advance();
  return loop.End();
}

}  // namespace saltus::internal
