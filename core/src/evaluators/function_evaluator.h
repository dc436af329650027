#ifndef SALTUS_CORE_SRC_EVALUATORS_FUNCTION_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_FUNCTION_EVALUATOR_H_

#include <algorithm>
#include <array>
#include <vector>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/engine/statistics.h"
#include "core/src/evaluators/evaluator.h"
#include "saltus/minimize.h"

namespace saltus::internal {

// Calls an objective `repeats` times for each candidate, and averages.
template <class Real>
class FunctionEvaluator final : public Evaluator {
 public:
  FunctionEvaluator(const pb::Config& config, const Objective<Real>& objective)
      : objective_(objective),
        block_size_(BlockSize(config)),
        workers_(ThreadBudget(config.threads())) {}

  static double Bytes(const pb::Config& config, std::size_t dimension) {
    const auto workers =
        std::min<std::int64_t>(ThreadBudget(config.threads()), config.population());
    return static_cast<double>(workers * Rows(BlockSize(config), dimension) * sizeof(Real)) *
           static_cast<double>(dimension);
  }

  std::size_t block_size() const override { return block_size_; }

  void Score(const Search& search, int worker, std::size_t first,
             std::span<Outcome> outcomes) override {
    const std::size_t dimension = search.layout().size();
    const std::size_t stride = RoundUp(dimension, kMaxLanes);
    const std::size_t together = Rows(block_size_, dimension);
    Scratch& scratch = workers_[worker];
    if (scratch.candidates.empty()) {
      scratch = {AlignedArray<Real>(together * stride),
                 AlignedArray<double>(search.config().repeats())};
    }
    const auto row = [&](std::size_t i) {
      return scratch.candidates.span().subspan(i * stride, dimension);
    };
    const std::array<Values, 2> rows = {row(0), row(together - 1)};
    for (std::size_t done = 0; done < outcomes.size(); done += together) {
      const std::size_t count = std::min(together, outcomes.size() - done);
      search.SampleMembers(first + done, std::span(rows).first(count));
      for (std::size_t i = 0; i < count; ++i) {
        const Ticket ticket = search.TicketOf(first + done + i);
        for (std::uint32_t repeat = 0; repeat < scratch.repeats.size(); ++repeat) {
          scratch.repeats[repeat] = objective_(
              row(i), {worker, EvaluationSeed(search, first + done + i, repeat), ticket});
        }
        outcomes[done + i] = {.fitness = scratch.repeats.size() == 1
                                             ? scratch.repeats[0]
                                             : Mean(scratch.repeats.span())};
      }
    }
  }

 private:
  struct Scratch {
    AlignedArray<Real> candidates;
    AlignedArray<double> repeats;
  };

  // A mirrored pair costs one draw, but with few members for each thread balance matters more.
  static std::size_t BlockSize(const pb::Config& config) {
    if (IsSlow(config)) return 1;
    return config.population() >= std::int64_t{8} * ThreadBudget(config.threads()) ? 2 : 1;
  }

  // The candidates that are sampled at once. Quick work is handed out several blocks at a time.
  static std::size_t Rows(std::size_t block_size, std::size_t dimension) {
    constexpr std::size_t kShortPoint = 4096;
    return dimension <= kShortPoint ? 2 : block_size;
  }

  const Objective<Real>& objective_;
  std::size_t block_size_;
  std::vector<Scratch> workers_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_FUNCTION_EVALUATOR_H_
