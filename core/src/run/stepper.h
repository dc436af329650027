#ifndef SALTUS_CORE_SRC_RUN_STEPPER_H_
#define SALTUS_CORE_SRC_RUN_STEPPER_H_

#include "saltus/report.h"

namespace saltus::internal {

// One unit of progress at a time. The run loop knows nothing else about what it runs.
class Stepper {
 public:
  virtual ~Stepper() = default;

  // Called once, when start-up is over and time begins to count.
  virtual void Start() = 0;
  virtual void Step() = 0;
  // The state after the last step, or before the first.
  virtual const Report& report() const = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_STEPPER_H_
