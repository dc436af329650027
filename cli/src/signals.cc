#include "cli/src/signals.h"

#include <csignal>

namespace saltus::internal {
namespace {

std::atomic<bool> stop = false;
std::atomic<int> caught = 0;

void Catch(int signal) {
  caught = signal;
  stop = true;
}

}  // namespace

const std::atomic<bool>& CatchStopSignals() {
  // A second signal changes nothing: `timeout` and job schedulers send one twice.
  struct sigaction action {};
  action.sa_handler = Catch;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A file at its size limit should be a failed write, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return stop;
}

int CaughtSignal() { return caught; }

}  // namespace saltus::internal
