#ifndef SALTUS_RUN_SRC_EXECUTORS_THREAD_EXECUTOR_H_
#define SALTUS_RUN_SRC_EXECUTORS_THREAD_EXECUTOR_H_

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "base/src/arithmetic.h"
#include "base/src/threads.h"
#include "run/src/executors/executor.h"

namespace saltus::internal {

// On the config's threads, as many as the work is worth.
class ThreadExecutor final : public Executor {
 public:
  ThreadExecutor(const pb::Config& config, Evaluator& evaluator, Journal* journal)
      : Executor(config, evaluator, journal),
        threads_(ThreadBudget(config.threads())),
        slow_(IsSlow(config)) {}

 private:
  bool Spread(const Candidates& candidates, Outcomes& outcomes,
              const std::atomic<bool>& interrupt) override {
    // Waking a thread costs a few microseconds, and handing out a task a tenth of one.
    constexpr double kSecondsWorthAThread = 15e-6;
    constexpr double kSecondsWorthATask = 4e-6;
    const std::size_t members = outcomes.size();
    const double work = ExpectedSeconds(candidates);
    const int threads = ThreadsWorthWaking(threads_, work, kSecondsWorthAThread);
    const auto blocks = static_cast<double>(DivideUp(members, block_size()));
    const double blocks_per_task = std::clamp(blocks * kSecondsWorthATask / work, 1.0, blocks);
    const std::size_t task_size = block_size() * static_cast<std::size_t>(blocks_per_task);
    constexpr double kSecondsWorthAClock = 20e-6;
    const bool timed = work >= kSecondsWorthAClock * blocks;

    const auto start = std::chrono::steady_clock::now();
    ParallelFor(threads, DivideUp(members, task_size), [&](int worker, std::size_t task) {
      if (interrupt) return;
      const std::size_t first = task * task_size;
      const Block block{worker, first, std::min(task_size, members - first)};
      timed ? ScoreTimed(candidates, block, outcomes) : ScoreBlock(candidates, block, outcomes);
    });
    const double seconds =
        threads * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    // One short delay, such as a page fault, wakes no thread.
    constexpr double kLongestDelay = 1e-3;
    work_seconds_ = seconds < kLongestDelay ? std::min(seconds, last_seconds_) : seconds;
    last_seconds_ = seconds;
    return !interrupt;
  }

  double ExpectedSeconds(const Candidates& candidates) {
    if (slow_) return kUnknown;
    if (!std::exchange(last_was_start_, candidates.given())) return work_seconds_;
    // Creating a thread costs more than a generation of such evaluations.
    constexpr double kQuickStart = 50e-6;
    return work_seconds_ < kQuickStart ? 0 : work_seconds_ * static_cast<double>(candidates.size());
  }

  static constexpr double kUnknown = std::numeric_limits<double>::infinity();

  int threads_;
  bool slow_;
  // These shape the schedule, which no result depends on.
  double work_seconds_ = kUnknown;
  double last_seconds_ = kUnknown;
  bool last_was_start_ = false;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_THREAD_EXECUTOR_H_
