#include "core/src/run/generation_stepper.h"

#include <algorithm>
#include <chrono>

#include "base/src/arithmetic.h"
#include "base/src/bytes.h"
#include "base/src/threads.h"

namespace saltus::internal {

namespace {

// Whole blocks if there are enough for every thread, and few enough tasks to ask for one by one.
std::size_t DealtSize(const Search& search, const Evaluator& evaluator, std::size_t threads) {
  constexpr std::size_t kTasksPerThread = 32;
  const std::vector<std::size_t> blocks = search.team().Share(evaluator.block_size());
  const std::size_t block = std::min(*std::max_element(blocks.begin(), blocks.end()),
                                     DivideUp(search.population(), threads));
  return block * DivideUp(DivideUp(search.population(), block), kTasksPerThread * threads);
}

}  // namespace

GenerationStepper::GenerationStepper(Search& search, Evaluator& evaluator)
    : search_(search),
      evaluator_(evaluator),
      threads_(ThreadBudget(search.config().threads())),
      dealer_(search.team(), threads_),
      dealt_size_(DealtSize(search, evaluator, dealer_.total_threads())),
      outcomes_(search.population()) {}

void GenerationStepper::Load(const std::filesystem::path& path) {
  ArchiveReader archive(path, pb::HeaderRecord::SEARCH);
  search_.Load(ReadSavedSearch(archive), archive);
  search_.ledger().ForgiveFailures();
}

void GenerationStepper::Start() {
  search_.ledger().StartClock();
  // A checkpoint holds no test of its own generation: whether one is due depends on the stop rules.
  evaluator_.AfterUpdate(search_);
}

bool GenerationStepper::Step(const std::atomic<bool>& interrupt) {
  evaluator_.BeforeScoring(search_);
  if (!(search_.team().alone() ? ScoreHere(interrupt) : ScoreOnRanks(interrupt))) return false;
  updating_ = true;
  evaluator_.AfterScoring(search_, outcomes_);
  search_.TellAll(outcomes_);
  search_.Update();
  updating_ = false;
  evaluator_.AfterUpdate(search_);
  return true;
}

bool GenerationStepper::ScoreHere(const std::atomic<bool>& interrupt) {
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
  return !interrupt;
}

bool GenerationStepper::ScoreOnRanks(const std::atomic<bool>& interrupt) {
  const auto score = [&](int worker, std::size_t task) {
    const std::size_t first = task * dealt_size_;
    const auto outcomes =
        std::span(outcomes_).subspan(first, std::min(dealt_size_, outcomes_.size() - first));
    evaluator_.Score(search_, worker, first, outcomes);
    std::string bytes;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      Append(bytes, outcomes[i]);
      evaluator_.PackExtras(first + i, bytes);
    }
    return bytes;
  };
  const Dealer::Results results =
      dealer_.Deal(DivideUp(outcomes_.size(), dealt_size_), interrupt, score);
  if (!results) return false;
  std::size_t member = 0;
  for (const std::string& bytes : *results) {
    for (ByteReader reader(bytes); !reader.empty(); ++member) {
      outcomes_[member] = reader.Take<Outcome>();
      evaluator_.UnpackExtras(member, reader);
    }
  }
  return true;
}

}  // namespace saltus::internal
