#ifndef SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_
#define SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_

#include <filesystem>
#include <functional>
#include <optional>

#include "run/src/folder/run_folder.h"
#include "run/src/loop/launch.h"
#include "run/src/loop/stepper.h"

namespace saltus::internal {

// The one loop behind every front door: it steps until a stop rule or an observer ends the run.
// On rank 0 it keeps the run folder, if there is one.
class Loop {
 public:
  // Called with the folder after each checkpoint.
  using WriteWeights = std::function<void(const std::filesystem::path&)>;

  // Loads the stepper if the run resumes, and starts it. The stepper and the launch outlive it.
  Loop(Stepper& stepper, const Launch& launch, WriteWeights write_weights);

  bool running() const { return reason() == StopReason::kNone; }
  void Advance();
  // A loop that is still running ends as if an observer had stopped it.
  RunSummary End();
  // Saves the work so far, if it can. A failure to do so becomes a notice.
  void SaveAfterError();

 private:
  StopReason reason() const;
  const std::atomic<bool>& interrupt() const;
  void Record();
  void Save();
  template <class Action>
  void Guarded(Action action);

  Stepper& stepper_;
  const Launch& launch_;
  WriteWeights write_weights_;
  std::optional<RunFolder> folder_;
  StopReason own_reason_ = StopReason::kNone;
};

// A whole loop.
RunSummary RunLoop(Stepper& stepper, const Launch& launch, Loop::WriteWeights write_weights);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_
