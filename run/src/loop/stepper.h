#ifndef SALTUS_RUN_SRC_LOOP_STEPPER_H_
#define SALTUS_RUN_SRC_LOOP_STEPPER_H_

#include <atomic>
#include <filesystem>
#include <vector>

#include "saltus/report.h"

namespace saltus::internal {

// One unit of progress at a time. The run loop knows nothing else about what it runs.
class Stepper {
 public:
  virtual ~Stepper() = default;

  // Called once, after any Load, when start-up is over and time begins to count.
  virtual void Start() = 0;
  // Returns false, with the state as it was, if the step could not end: for the report's
  // reason, or if it has none because `interrupt` was set.
  virtual bool Step(const std::atomic<bool>& interrupt) = 0;
  // Called once after the last step, unless that threw, and before the last save.
  virtual void Finish(const std::atomic<bool>& /*interrupt*/) {}
  // The state after the last step, or before the first.
  virtual const Report& report() const = 0;

  // The variables' values at the best point so far and then at the mean, if each has one.
  virtual std::vector<double> Variables() const { return {}; }

  // False after an exception that left a step half done, or before anything was learned.
  virtual bool CanSave() const = 0;
  virtual void Save(const std::filesystem::path& path) const = 0;
  // Throws DamagedFile if an older checkpoint is worth a try.
  virtual void Load(const std::filesystem::path& path) = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_STEPPER_H_
