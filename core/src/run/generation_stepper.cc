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

void GenerationStepper::Load(const std::filesystem::path& path) {
  ArchiveReader archive(path, pb::HeaderRecord::SEARCH);
  search_.Load(ReadSavedSearch(archive), archive);
  search_.ForgiveFailures();
}

void GenerationStepper::Start() {
  search_.StartClock();
  // A checkpoint holds no test of its own generation: whether one is due depends on the stop rules.
  if (search_.generation() > 0) evaluator_.AfterUpdate(search_);
}

bool GenerationStepper::Step(const std::atomic<bool>& interrupt) {
  ScoreAll(interrupt);
  if (interrupt) return false;
  updating_ = true;
  search_.TellAll(outcomes_);
  search_.Update();
  updating_ = false;
  evaluator_.AfterUpdate(search_);
  return true;
}

void GenerationStepper::ScoreAll(const std::atomic<bool>& interrupt) {
  // Waking a thread costs a few microseconds, and handing out a task a tenth of one.
  constexpr double kSecondsWorthAThread = 15e-6;
  constexpr double kSecondsWorthATask = 4e-6;
  const int threads = ThreadsWorthWaking(threads_, work_seconds_, kSecondsWorthAThread);
  const auto blocks = static_cast<double>(DivideUp(outcomes_.size(), evaluator_.block_size()));
  const double blocks_per_task =
      std::clamp(blocks * kSecondsWorthATask / work_seconds_, 1.0, blocks);
  const std::size_t task_size = evaluator_.block_size() * static_cast<std::size_t>(blocks_per_task);

  const auto start = std::chrono::steady_clock::now();
  ParallelFor(threads, DivideUp(outcomes_.size(), task_size), [&](int worker, std::size_t task) {
    if (interrupt) return;
    const std::size_t first = task * task_size;
    evaluator_.Score(
        search_, worker, first,
        std::span(outcomes_).subspan(first, std::min(task_size, outcomes_.size() - first)));
  });
  work_seconds_ =
      threads * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace saltus::internal
