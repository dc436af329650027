#include "run/src/executors/executor.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace saltus::internal {

bool Executor::Score(const Candidates& candidates, Outcomes& outcomes,
                     const std::atomic<bool>& interrupt) {
  interrupt_ = &interrupt;
  outcomes.Resize(candidates.size());
  outcomes.Clear();
  const bool whole = Spread(candidates, outcomes, interrupt);
  if (journal_ != nullptr) journal_->Collect();
  return whole;
}

void Executor::ScoreHere(const Candidates& candidates, int worker, Outcomes& outcomes,
                         const std::atomic<bool>& interrupt) {
  interrupt_ = &interrupt;
  ScoreTimed(candidates, {worker, 0, candidates.size()}, outcomes);
}

void Executor::ScoreTimed(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  const auto start = std::chrono::steady_clock::now();
  ScoreBlock(candidates, block, outcomes);
  busy_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Executor::ScoreBlock(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  if (journal_ == nullptr && retries_ == 0) return evaluator_.Score(candidates, block, outcomes);
  for (std::size_t first = block.first; first < block.end(); first += block_size()) {
    const Block part{block.worker, first, std::min(block_size(), block.end() - first)};
    ScoreOneByOne(candidates, part, outcomes);
  }
}

void Executor::ScoreOneByOne(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  const std::size_t repeats = candidates.repeats();
  OutcomeColumns columns = outcomes.columns();
  columns.trials = true;
  Outcomes each(columns, block.count * repeats);
  const auto average = [&] {
    for (std::size_t i = 0; i < block.count; ++i) {
      std::vector<Trial> trials(repeats);
      for (std::size_t r = 0; r < repeats; ++r) trials[r] = each.trial(i * repeats + r);
      outcomes.SetToMean(block.first + i, std::move(trials));
    }
  };
  std::vector<Evaluation> open;
  open.reserve(each.size());
  for (std::size_t row = 0; row < each.size(); ++row)
    open.push_back({block.first + row / repeats, row % repeats, row});
  try {
    for (std::size_t retry = 0;; ++retry) {
      Attempt(candidates, block.worker, open, each);
      std::erase_if(open, [&](const Evaluation& one) { return !each.failed(one.row); });
      if (open.empty() || retry == retries_ || *interrupt_.load()) break;
      retries_made_ += std::ssize(open);
      // A retry has the seed of a repeat beyond the last.
      for (Evaluation& one : open) one.repeat += repeats;
    }
  } catch (...) {
    average();
    throw;
  }
  average();
}

void Executor::Attempt(const Candidates& candidates, int worker,
                       std::vector<Evaluation> evaluations, Outcomes& outcomes) {
  const auto add = [&](const Evaluation& one, double seconds) {
    if (journal_ != nullptr) journal_->Add(candidates, one, outcomes, seconds);
  };
  const auto pay = [&](std::span<const Evaluation> some) {
    if (!some.empty()) evaluator_.ScoreEach(candidates, worker, some, outcomes, add);
  };
  if (journal_ == nullptr) return pay(evaluations);
  std::erase_if(evaluations,
                [&](const Evaluation& one) { return journal_->Find(candidates, one, outcomes); });
  if (!journal_->reuses_equal_points()) return pay(evaluations);
  for (const Evaluation& one : evaluations)
    journal_->ReuseOr(candidates, one, outcomes, [&] { pay({&one, 1}); });
}

}  // namespace saltus::internal
