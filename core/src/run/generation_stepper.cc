#include "core/src/run/generation_stepper.h"

#include <algorithm>
#include <chrono>

#include "base/src/arithmetic.h"
#include "base/src/threads.h"

namespace saltus::internal {

GenerationStepper::GenerationStepper(Search& search, Evaluator& evaluator)
    : search_(search),
      evaluator_(evaluator),
      threads_(ThreadBudget(search.config().threads())),
      outcomes_(search.population()) {}

void GenerationStepper::Step() {
  ScoreAll();
  search_.TellAll(outcomes_);
  search_.Update();
  evaluator_.AfterUpdate(search_);
}

void GenerationStepper::ScoreAll() {
  // Waking a thread costs a few microseconds, and handing out a task a tenth of one.
  constexpr double kSecondsWorthAThread = 15e-6;
  constexpr double kSecondsWorthATask = 4e-6;
  const int threads = ThreadsWorthWaking(threads_, work_seconds_, kSecondsWorthAThread);
  const auto blocks = static_cast<double>(DivideUp(outcomes_.size(), evaluator_.block_size()));
  const double blocks_per_task =
      threads == 1 ? blocks : std::max(1.0, blocks * kSecondsWorthATask / work_seconds_);
  const std::size_t task_size = evaluator_.block_size() * static_cast<std::size_t>(blocks_per_task);

  const auto start = std::chrono::steady_clock::now();
  ParallelFor(threads, DivideUp(outcomes_.size(), task_size), [&](int worker, std::size_t task) {
    const std::size_t first = task * task_size;
    evaluator_.Score(
        search_, worker, first,
        std::span(outcomes_).subspan(first, std::min(task_size, outcomes_.size() - first)));
  });
  work_seconds_ =
      threads * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace saltus::internal
