#include "tasks/src/command/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "base/src/files.h"
#include "base/src/machine.h"
#include "base/src/system.h"
#include "core/src/ranks/launcher.h"

namespace saltus::internal {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

[[noreturn]] void ThrowNoRoom(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a process");
}

// A connection to the guard or the command. We read our end.
struct Channel {
  explicit Channel(bool two_way) {
    std::array<int, 2> ends{};
    if (!OpenChannel(two_way, ends)) ThrowNoRoom(errno);
    ours = ends[0];
    theirs = ends[1];
    fcntl(ours, F_SETFL, O_NONBLOCK);
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    Close(ours);
    Close(theirs);
  }

  static void Close(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  // What has arrived, as far as it fits. At the end of the stream, our end closes.
  std::string_view Read(std::span<char> buffer) {
    const ssize_t size = ours < 0 ? 0 : read(ours, buffer.data(), buffer.size());
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) Close(ours);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  int ours;
  int theirs;
};

class Process {
 public:
  explicit Process(const ProcessOrders& orders) : listener_(orders.listener) {
    std::vector<char*> argv(orders.argv.size() + 1);
    std::transform(orders.argv.begin(), orders.argv.end(), argv.begin(),
                   [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    std::vector<char*> variables;
    for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
      if (!orders.hides_launcher || !IsFromLauncher(*variable)) variables.push_back(*variable);
    }
    variables.push_back(nullptr);
    guard_ =
        StartGuard({orders.program.c_str(), argv.data(), variables.data(), orders.folder.c_str(),
                    output_.theirs, errors_.theirs, line_.theirs, CoresOfAllPlaces()});
    if (guard_ < 0) ThrowNoRoom(errno);
    for (Channel* channel : {&output_, &errors_, &line_}) Channel::Close(channel->theirs);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    Stop();
    // A guard that waits for something which cannot be killed is given up.
    if (!Await(Seconds(10), nullptr)) kill(guard_, SIGKILL);
    Uninterrupted([&] { return waitpid(guard_, nullptr, 0); });
  }

  // Reads until the guard has ended, and returns whether it has.
  bool Await(Seconds patience, const std::atomic<bool>* interrupt) {
    constexpr double kMillisecondsBetweenLooks = 50;
    const auto start = Clock::now();
    while (line_.ours >= 0) {
      const Seconds left = patience - (Clock::now() - start);
      const bool late = left.count() <= 0 || (interrupt != nullptr && *interrupt);
      std::array<pollfd, 3> watched = {
          {{output_.ours, POLLIN, 0}, {errors_.ours, POLLIN, 0}, {line_.ours, POLLIN, 0}}};
      poll(
          watched.data(), watched.size(),
          late ? 0 : static_cast<int>(std::min(1 + 1e3 * left.count(), kMillisecondsBetweenLooks)));
      ReadOutputs();
      if (const std::string_view bytes = line_.Read(buffer_);
          bytes.size() == sizeof(GuardReport) && !report_)
        std::memcpy(&report_.emplace(), bytes.data(), bytes.size());
      // A command that ended while Saltus was suspended is not late.
      if (late && report_) break;
      if (late && line_.ours >= 0) return false;
    }
    // More than any pipe holds, so that a writer who escaped cannot keep us here.
    constexpr int kLastReads = 64;
    for (int i = 0; i < kLastReads && ReadOutputs();) ++i;
    return true;
  }

  void Stop() const { shutdown(line_.ours, SHUT_WR); }

  const std::optional<GuardReport>& report() const { return report_; }
  ProcessResult& result() { return result_; }

 private:
  bool ReadOutputs() {
    bool any = false;
    for (const auto& [channel, kept] :
         {std::pair(&output_, &result_.output), {&errors_, &result_.errors}}) {
      const std::string_view chunk = channel->Read(buffer_);
      kept->Add(chunk);
      if (listener_ && channel == &output_) listener_(chunk);
      any |= !chunk.empty();
    }
    return any;
  }

  const std::function<void(std::string_view)>& listener_;
  Channel output_{false};
  Channel errors_{false};
  Channel line_{true};
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
  pid_t guard_;
  std::optional<GuardReport> report_;
  ProcessResult result_;
};

std::string Describe(const std::optional<GuardReport>& report) {
  if (!report) return "its guard was killed";
  if (report->error == EAGAIN || report->error == EMFILE) ThrowNoRoom(report->error);
  if (report->error != 0) {
    const bool script = report->error == ENOEXEC || report->error == ENOENT;
    return "could not start: " + std::generic_category().message(report->error) +
           (script ? "; a script needs a first line such as #!/bin/sh, with no CR at its end" : "");
  }
  if (WIFSIGNALED(report->status)) {
    return fmt::format("killed by signal {} ({})", WTERMSIG(report->status),
                       strsignal(WTERMSIG(report->status)));
  }
  return WEXITSTATUS(report->status) == 0
             ? ""
             : fmt::format("exit status {}", WEXITSTATUS(report->status));
}

// A job scheduler signals all processes, one after another. Our own signal may be on its way, and
// then the command's end is no failure.
void LetOurSignalArrive(const std::optional<GuardReport>& report) {
  const int signal = !report                       ? SIGKILL
                     : WIFSIGNALED(report->status) ? WTERMSIG(report->status)
                                                   : WEXITSTATUS(report->status) - 128;
  if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

ProcessResult RunProcess(const ProcessOrders& orders) {
  Process process(orders);
  if (process.Await(Seconds(orders.timeout_seconds), orders.interrupt)) {
    LetOurSignalArrive(process.report());
    process.result().failure = Describe(process.report());
  } else {
    process.result().failure = fmt::format("timed out after {} s", orders.timeout_seconds);
  }
  return process.result();
}

}  // namespace saltus::internal
