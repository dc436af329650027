#ifndef SALTUS_TASKS_SRC_COMMAND_PROCESS_H_
#define SALTUS_TASKS_SRC_COMMAND_PROCESS_H_

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tasks/src/command/output.h"

namespace saltus::internal {

struct ProcessOrders {
  std::filesystem::path program;
  std::vector<std::string> argv;
  std::filesystem::path folder;
  double timeout_seconds;
  const std::atomic<bool>* interrupt;  // May be null.
  bool hides_launcher = false;         // The program must not take itself for one of our MPI ranks.
  std::function<void(std::string_view)> listener{};  // If set, it hears the standard output.
};

struct ProcessResult {
  std::string failure;  // Empty if it exited with status 0.
  Output output;
  Output errors;
};

// Runs a program to its end, its timeout or an interrupt. Nothing that it started is left after
// that. Throws std::system_error if this machine has no room for another process.
ProcessResult RunProcess(const ProcessOrders& orders);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_PROCESS_H_
