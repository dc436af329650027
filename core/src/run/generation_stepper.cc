#include "core/src/run/generation_stepper.h"

#include <algorithm>
#include <chrono>

#include "base/src/arithmetic.h"
#include "base/src/bytes.h"
#include "base/src/threads.h"

namespace saltus::internal {

namespace {

// Whole blocks if there are enough for every thread, and few enough tasks to ask for one by one.
std::size_t DealtSize(std::size_t members, std::size_t block_size, std::size_t threads) {
  constexpr std::size_t kTasksPerThread = 32;
  const std::size_t block = std::min(block_size, DivideUp(members, threads));
  return block * DivideUp(DivideUp(members, block), kTasksPerThread * threads);
}

}  // namespace

GenerationStepper::GenerationStepper(Search& search, Evaluator& evaluator, Journal* journal)
    : search_(search),
      evaluator_(evaluator),
      journal_(journal),
      threads_(ThreadBudget(search.config().threads())),
      dealer_(search.team(), threads_),
      block_size_(std::ranges::max(search.team().Share(evaluator.block_size()))) {}

std::vector<double> GenerationStepper::Variables() const {
  std::vector<double> values;
  const auto take = [&](auto point) {
    for (const std::size_t position : search_.space().positions())
      values.push_back(point[position]);
  };
  if (search_.space().positions().empty()) return values;
  std::visit(take, search_.best());
  search_.WithMean([&](ConstValues mean) { std::visit(take, mean); });
  return values;
}

void GenerationStepper::Load(const std::filesystem::path& path) {
  ArchiveReader archive(path, pb::HeaderRecord::SEARCH);
  search_.Load(ReadSavedSearch(archive), archive);
  search_.ledger().ForgiveFailures();
}

void GenerationStepper::Start() {
  if (journal_ != nullptr) journal_->Open();
  search_.ledger().StartClock();
  // A checkpoint holds no test of its own generation: whether one is due depends on the stop rules.
  evaluator_.AfterUpdate(search_);
}

bool GenerationStepper::Step(const std::atomic<bool>& interrupt) {
  if (search_.start_pending()) {
    if (!Score(interrupt)) return false;
    search_.TellStart(outcomes_.front().fitness);
    // Creating a thread costs more than a generation of such evaluations.
    constexpr double kQuickStart = 50e-6;
    work_seconds_ =
        work_seconds_ < kQuickStart ? 0 : work_seconds_ * static_cast<double>(search_.population());
    if (report().stop_reason != StopReason::kNone) return true;
  }
  if (!Score(interrupt)) return false;
  updating_ = true;
  evaluator_.AfterScoring(search_, outcomes_);
  search_.TellAll(outcomes_);
  search_.Update();
  updating_ = false;
  evaluator_.AfterUpdate(search_);
  return true;
}

bool GenerationStepper::Score(const std::atomic<bool>& interrupt) {
  outcomes_.resize(search_.members_to_score());
  evaluator_.BeforeScoring(search_);
  const bool whole = search_.team().alone() ? ScoreHere(interrupt) : ScoreOnRanks(interrupt);
  if (journal_ != nullptr) journal_->Collect();
  return whole;
}

bool GenerationStepper::ScoreHere(const std::atomic<bool>& interrupt) {
  // Waking a thread costs a few microseconds, and handing out a task a tenth of one.
  constexpr double kSecondsWorthAThread = 15e-6;
  constexpr double kSecondsWorthATask = 4e-6;
  if (IsSlow(search_.config())) work_seconds_ = std::numeric_limits<double>::infinity();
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
  const double seconds =
      threads * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  // One short delay, such as a page fault, wakes no thread.
  constexpr double kLongestDelay = 1e-3;
  work_seconds_ = seconds < kLongestDelay ? std::min(seconds, last_seconds_) : seconds;
  last_seconds_ = seconds;
  return !interrupt;
}

bool GenerationStepper::ScoreOnRanks(const std::atomic<bool>& interrupt) {
  const std::size_t dealt_size = DealtSize(outcomes_.size(), block_size_, dealer_.total_threads());
  const auto score = [&](int worker, std::size_t task) {
    const std::size_t first = task * dealt_size;
    const auto outcomes =
        std::span(outcomes_).subspan(first, std::min(dealt_size, outcomes_.size() - first));
    evaluator_.Score(search_, worker, first, outcomes);
    std::string bytes;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      Append(bytes, outcomes[i]);
      evaluator_.PackExtras(first + i, bytes);
    }
    return bytes;
  };
  const Dealer::Results results =
      dealer_.Deal(DivideUp(outcomes_.size(), dealt_size), interrupt, score);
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
