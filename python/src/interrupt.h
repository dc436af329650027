#ifndef SALTUS_PYTHON_SRC_INTERRUPT_H_
#define SALTUS_PYTHON_SRC_INTERRUPT_H_

#include <atomic>
#include <csignal>

namespace saltus::internal {

// Python sees a signal only between its own instructions, which may be a whole generation apart.
// While this lives, SIGINT also sets a flag for the run. Make it on the main thread only.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  static const std::atomic<bool>& flag();
};

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_INTERRUPT_H_
