#ifndef SALTUS_RUN_SRC_PROBLEMS_FUNCTION_EVALUATOR_H_
#define SALTUS_RUN_SRC_PROBLEMS_FUNCTION_EVALUATOR_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "proto/src/strategy_rules.h"
#include "run/src/problems/evaluator.h"
#include "saltus/minimize.h"

namespace saltus::internal {

// Calls an objective `repeats` times for each candidate, and averages.
template <class Real>
class FunctionEvaluator final : public Evaluator {
 public:
  // In place of an objective that gives just one number. It gives nothing if it was cut short.
  using Attempt = std::function<std::optional<Trial>(std::span<const Real>, const Context&)>;

  FunctionEvaluator(const pb::Config& config, std::size_t dimension, Objective<Real> objective,
                    Attempt attempt = nullptr)
      : objective_(std::move(objective)),
        attempt_(std::move(attempt)),
        block_size_(BlockSize(config)),
        bytes_(BytesFor(config, dimension)),
        workers_(ThreadBudget(config.threads())) {}

  // The workers' candidates, and the best point and the mean of the result.
  static double BytesFor(const pb::Config& config, std::size_t dimension) {
    const auto workers =
        std::min<std::int64_t>(ThreadBudget(config.threads()), config.population());
    return static_cast<double>((workers * Rows(BlockSize(config), dimension) + 2) * sizeof(Real)) *
           static_cast<double>(dimension);
  }

  std::size_t block_size() const override { return block_size_; }
  double Bytes() const override { return bytes_; }

  void Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) override {
    if (attempt_) return ScoreTrials(candidates, block, outcomes);
    Scratch& scratch = ScratchOf(block.worker, candidates);
    const std::span<double> repeats = scratch.repeats.span();
    const std::array<Values, 2> rows = {scratch.rows[0], scratch.rows[1]};
    const std::size_t together = Rows(block_size_, candidates.dimension());
    for (std::size_t first = block.first; first < block.end(); first += together) {
      const std::size_t count = std::min(together, block.end() - first);
      candidates.Sample(first, std::span(rows).first(count));
      for (std::size_t member = first; member < first + count; ++member) {
        for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
          repeats[repeat] = objective_(
              scratch.rows[member - first],
              {block.worker, candidates.Seed(member, repeat), candidates.TicketOf(member)});
        }
        outcomes.SetToMean(member, repeats);
      }
    }
  }

  void ScoreEach(const Candidates& candidates, int worker, std::span<const Evaluation> evaluations,
                 Outcomes& outcomes, Done done) override {
    const std::span<Real> point = ScratchOf(worker, candidates).rows[0];
    for (const Evaluation& one : evaluations) {
      candidates.Sample(one.member, Values(point));
      const Context context{worker, candidates.Seed(one.member, one.repeat),
                            candidates.TicketOf(one.member)};
      const auto start = std::chrono::steady_clock::now();
      std::optional<Trial> trial =
          attempt_ ? attempt_(point, context) : Trial{objective_(point, context)};
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      if (!trial) continue;
      outcomes.Set(one.row, std::move(*trial));
      done(one, took.count());
    }
  }

 private:
  struct Scratch {
    AlignedArray<Real> memory;
    std::array<std::span<Real>, 2> rows;  // The same twice, if one candidate is sampled at a time.
    AlignedArray<double> repeats;
  };

  void ScoreTrials(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
    const std::span<Real> point = ScratchOf(block.worker, candidates).rows[0];
    for (std::size_t member = block.first; member < block.end(); ++member) {
      candidates.Sample(member, Values(point));
      std::vector<Trial> repeats(candidates.repeats());
      for (std::size_t i = 0; i < repeats.size(); ++i) {
        const Context context{block.worker, candidates.Seed(member, i),
                              candidates.TicketOf(member)};
        repeats[i] = attempt_(point, context).value_or(Trial());
      }
      outcomes.SetToMean(member, std::move(repeats));
    }
  }

  // A mirrored pair costs one draw, but with few members for each thread balance matters more.
  // Signs cost so little that a second buffer would cost more.
  static std::size_t BlockSize(const pb::Config& config) {
    if (IsSlow(config) || SamplingOf(config).signs) return 1;
    return config.population() >= std::int64_t{8} * ThreadBudget(config.threads()) ? 2 : 1;
  }

  // The candidates that are sampled at once. Quick work is handed out several blocks at a time.
  static std::size_t Rows(std::size_t block_size, std::size_t dimension) {
    constexpr std::size_t kShortPoint = 4096;
    return dimension <= kShortPoint ? 2 : block_size;
  }

  Scratch& ScratchOf(int worker, const Candidates& candidates) {
    Scratch& scratch = workers_[worker];
    if (!scratch.memory.empty()) return scratch;
    const std::size_t dimension = candidates.dimension();
    const std::size_t stride = RoundUp(dimension, kMaxLanes);
    scratch.repeats = AlignedArray<double>(candidates.repeats());
    scratch.memory = AlignedArray<Real>(Rows(block_size_, dimension) * stride);
    scratch.rows = {scratch.memory.span().first(dimension),
                    scratch.memory.span().last(stride).first(dimension)};
    return scratch;
  }

  Objective<Real> objective_;
  Attempt attempt_;
  std::size_t block_size_;
  double bytes_;
  std::vector<Scratch> workers_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PROBLEMS_FUNCTION_EVALUATOR_H_
