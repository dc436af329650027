// The child of a process with threads may make only async-signal-safe calls, so nothing here
// allocates.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

#include "base/src/system.h"

namespace saltus::internal {
namespace {

constexpr int kLine = 3;

// Runs none of the host program's fork handlers.
pid_t ForkBare() {
#if __GLIBC_PREREQ(2, 34)
  return _Fork();
#else
  return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, nullptr, nullptr, 0));
#endif
}

void CloseFrom(int first) {
#if __GLIBC_PREREQ(2, 34)
  closefrom(first);
#else
  constexpr int kCloseRange = 436;  // The system call of Linux 5.9, on every processor.
  if (syscall(kCloseRange, first, ~0U, 0) == 0) return;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  constexpr rlim_t kMostFiles = 1 << 20;
  for (rlim_t file = first; file < std::min(limit.rlim_cur, kMostFiles); ++file)
    close(static_cast<int>(file));
#endif
}

[[noreturn]] void ReportAndExit(int line, GuardReport report) {
  send(line, &report, sizeof(report), MSG_NOSIGNAL);
  _exit(0);
}

// Leaves only standard input, which is empty, the two outputs and the line.
void ArrangeFiles(const GuardOrders& orders) {
  std::array files = {open("/dev/null", O_RDONLY), orders.output, orders.errors, orders.line};
  for (int& file : files) {
    file = fcntl(file, F_DUPFD, kLine + 1);
    if (file < 0) ReportAndExit(orders.line, {errno, 0});
  }
  for (int target = 0; target <= kLine; ++target) dup2(files[target], target);
  CloseFrom(kLine + 1);
  fcntl(kLine, F_SETFD, FD_CLOEXEC);
}

[[noreturn]] void BecomeCommand(const GuardOrders& orders, pid_t guard) {
  setpgid(0, 0);
  DieWithParent();
  if (getppid() != guard) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // Another guard that was just forked may still hold a filled-in script open for writing.
  constexpr int kTries = 200;
  for (int i = 0; i < kTries && chdir(orders.folder) == 0; ++i) {
    execve(orders.program, orders.argv, orders.variables);
    if (errno != ETXTBSY) break;
    poll(nullptr, 0, 5);
  }
  ReportAndExit(kLine, {errno, 0});
}

// Until the command has ended, or the line has closed. It stays a zombie, so its id stays its own.
void Await(pid_t command, int endings) {
  for (;;) {
    siginfo_t child{};
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0) {
      if (child.si_pid == command) return;
      waitpid(child.si_pid, nullptr, 0);
      child = {};
    }
    std::array<pollfd, 2> watched = {{{kLine, POLLIN, 0}, {endings, POLLIN, 0}}};
    if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) return;
    if (watched[0].revents != 0) return;
    signalfd_siginfo ending;
    if (watched[1].revents != 0 && read(endings, &ending, sizeof(ending)) < 0) return;
  }
}

// The guard inherits every orphan below it, also one that left the command's group.
// Returns whether it found any.
bool KillOrphans() {
  std::array<char, 4096> list;
  const int file = open("/proc/thread-self/children", O_RDONLY);
  const ssize_t size = file < 0 ? 0 : read(file, list.data(), list.size());
  close(file);
  bool found = false;
  for (const char *next = list.data(), *end = next + (size > 0 ? size : 0); next < end; ++next) {
    pid_t orphan = 0;
    next = std::from_chars(next, end, orphan).ptr;
    // A number without its space is cut short.
    if (next == end || orphan <= 0 || kill(orphan, SIGKILL) != 0) continue;
    waitpid(orphan, nullptr, 0);
    found = true;
  }
  return found;
}

[[noreturn]] void BecomeGuard(const GuardOrders& orders) {
  // Out of reach of signals for Saltus's group or name.
  setsid();
  UseCores(orders.cores);
  prctl(PR_SET_NAME, "command-guard");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  ArrangeFiles(orders);

  sigset_t child_ends;
  sigemptyset(&child_ends);
  sigaddset(&child_ends, SIGCHLD);
  const int endings = signalfd(-1, &child_ends, SFD_CLOEXEC);
  const pid_t guard = getpid();
  const pid_t command = endings < 0 ? -1 : ForkBare();
  if (command < 0) ReportAndExit(kLine, {errno, 0});
  if (command == 0) BecomeCommand(orders, guard);
  setpgid(command, command);

  Await(command, endings);
  kill(-command, SIGKILL);
  kill(command, SIGKILL);
  int status = 0;
  waitpid(command, &status, 0);
  while (KillOrphans()) continue;
  ReportAndExit(kLine, {0, status});
}

}  // namespace

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

pid_t StartGuard(const GuardOrders& orders) {
  // The guard keeps them blocked.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t guard = ForkBare();
  if (guard == 0) BecomeGuard(orders);
  const int error = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return guard;
}

}  // namespace saltus::internal
