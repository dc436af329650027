#ifndef SALTUS_TASKS_SRC_COMMAND_GUARD_H_
#define SALTUS_TASKS_SRC_COMMAND_GUARD_H_

#include <sys/types.h>

#include "base/src/machine.h"

// A guard is a process between Saltus and a command. It starts the command in a process group of
// its own, and kills all that the command started once the command ends or its line to Saltus
// closes. The kernel closes that line when Saltus dies, so this also works after a SIGKILL.
namespace saltus::internal {

// What a guard, or a command that could not start, sends on the line.
struct GuardReport {
  int error;   // An errno, if the command could not start.
  int status;  // Otherwise as from waitpid.
};

struct GuardOrders {
  const char* program;
  char* const* argv;
  char* const* variables;
  const char* folder;
  // The command's standard output and error, and the guard's end of the line. All other files
  // close.
  int output;
  int errors;
  int line;
  std::optional<cpu_set_t> cores = CoresOfAllPlaces();
};

// Returns the guard's id, or -1 and sets errno.
pid_t StartGuard(const GuardOrders& orders);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_GUARD_H_
