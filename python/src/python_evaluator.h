#ifndef SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
#define SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "base/src/threads.h"
#include "core/src/ranking/statistics.h"
#include "python/src/binding.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// What Python is lent to score a generation.
struct Generation {
  void Sample(std::size_t first, const Array<>& rows) const {
    constexpr double kValuesWorthAThread = 32768;
    const std::size_t size = candidates.dimension();
    const std::size_t count = rows.size() / size;
    if (first + count > candidates.size()) Refuse("there are only {} members", candidates.size());
    ParallelShares(
        ThreadsWorthWaking(threads, static_cast<double>(rows.size()), kValuesWorthAThread), count,
        2, [&](std::size_t begin, std::size_t end) {
          for (std::size_t i = begin; i < end; i += 2) {
            const std::array pair = {Part(rows, i * size, size),
                                     Part(rows, std::min(i + 1, end - 1) * size, size)};
            candidates.Sample(first + i, std::span(pair).first(std::min<std::size_t>(2, end - i)));
          }
        });
  }

  const Candidates& candidates;
  int threads;
};

// Python spreads a generation over its own workers.
class PythonEvaluator final : public Evaluator {
 public:
  PythonEvaluator(const pb::Config& config, const nb::object& score, const nb::object& score_each)
      : threads_(ThreadBudget(config.threads())), score_(score), score_each_(score_each) {}

  // Any generation is one block.
  std::size_t block_size() const override { return kMostValues; }

  void Score(const Candidates& candidates, const Block& /*block*/, Outcomes& outcomes) override {
    const nb::gil_scoped_acquire gil;
    const auto values = nb::cast<Array<const double>>(score_(Generation{candidates, threads_}));
    const std::size_t repeats = candidates.repeats();
    if (values.size() != outcomes.size() * repeats)
      throw std::logic_error("a generation was not scored whole");
    for (std::size_t i = 0; i < outcomes.size(); ++i)
      outcomes.fitness(i) = Mean(SpanOf(values).subspan(i * repeats, repeats));
  }

  void ScoreEach(const Candidates& candidates, int /*worker*/,
                 std::span<const Evaluation> evaluations, Outcomes& outcomes, Done done) override {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const Evaluation& one : evaluations) places.emplace_back(one.member, one.repeat);
    const auto record = [&](std::size_t index, double fitness, double seconds) {
      outcomes.fitness(evaluations[index].row) = fitness;
      done(evaluations[index], seconds);
    };
    const nb::gil_scoped_acquire gil;
    score_each_(Generation{candidates, threads_}, places, nb::cpp_function(record, WithoutGil()));
  }

 private:
  int threads_;
  const nb::object& score_;
  const nb::object& score_each_;
};

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
