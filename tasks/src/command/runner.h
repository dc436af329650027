#ifndef SALTUS_TASKS_SRC_COMMAND_RUNNER_H_
#define SALTUS_TASKS_SRC_COMMAND_RUNNER_H_

#include <atomic>
#include <optional>
#include <string>

#include "run/src/loop/launch.h"
#include "tasks/src/command/command.h"
#include "tasks/src/command/scratch.h"

namespace saltus::internal {

// The last lines of both outputs, for a message.
std::string Excerpt(const ProcessResult& process);

// The evaluations of one run.
class CommandRunner {
 public:
  // On all ranks. Both outlive it.
  CommandRunner(const Command& command, const Launch& launch);

  // Nothing, if an interrupt cut it short. Throws std::runtime_error if the start fails, also in
  // its retries. Thread-safe.
  std::optional<Trial> Evaluate(std::span<const double> point, const Context& context);

  // Notes in the run folder that the start has failed, so that a resume tries other seeds.
  void CountFailedStart() const;

 private:
  // Gives in `why` what a user should hear about a failure.
  std::optional<Trial> Attempt(std::span<const double> point, const Context& context,
                               std::string& why);
  bool Interrupted() const;

  const Command& command_;
  const Launch& launch_;
  Scratch scratch_;
  std::size_t first_slot_;
  std::uint32_t failed_starts_ = 0;  // Of earlier processes.
  std::atomic<std::int64_t> failures_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_RUNNER_H_
