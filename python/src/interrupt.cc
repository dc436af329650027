#include "python/src/interrupt.h"

namespace saltus::internal {
namespace {

std::atomic<bool> interrupted = false;
struct sigaction pythons {};
int depth = 0;  // An objective may start a run of its own.

void Catch(int signal) {
  interrupted = true;
  if (pythons.sa_handler != SIG_DFL && pythons.sa_handler != SIG_IGN) pythons.sa_handler(signal);
}

}  // namespace

InterruptScope::InterruptScope() {
  if (depth++ > 0) return;
  interrupted = false;
  sigaction(SIGINT, nullptr, &pythons);
  struct sigaction ours = pythons;
  ours.sa_handler = Catch;
  if ((pythons.sa_flags & SA_SIGINFO) == 0) sigaction(SIGINT, &ours, nullptr);
}

InterruptScope::~InterruptScope() {
  if (--depth > 0) return;
  struct sigaction now {};
  sigaction(SIGINT, nullptr, &now);
  if (now.sa_handler == Catch) sigaction(SIGINT, &pythons, nullptr);
}

const std::atomic<bool>& InterruptScope::flag() { return interrupted; }

}  // namespace saltus::internal
