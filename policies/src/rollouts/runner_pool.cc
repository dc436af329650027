#include "policies/src/rollouts/runner_pool.h"

#include <algorithm>
#include <cmath>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/ranking/statistics.h"
#include "policies/src/rollouts/forward.h"

namespace saltus::internal {

RunnerPool::RunnerPool(const Network& network, EnvironmentSource& source, int threads,
                       EpisodeWatch& watch)
    : network_(network), source_(source), watch_(watch), runners_(threads) {
  ApplySimdCap();
}

EpisodeRunner& RunnerPool::RunnerOf(int worker) {
  if (!runners_[worker])
    runners_[worker] = std::make_unique<EpisodeRunner>(network_, source_, watch_);
  return *runners_[worker];
}

std::size_t RunnerPool::SlotsToUse(std::size_t count, std::size_t vectors) const {
  if (source_.one_at_a_time()) return 1;
  return std::min(vectors * SimdLanes(), DivideUp(count, threads()));
}

TestScore RunnerPool::Test(const PolicyTest& test) {
  const PackedWeights packed(network_, test.weights);
  std::vector<double> returns(test.episodes, kNoValue);
  std::vector<Trial> trials(test.outputs.empty() ? 0 : returns.size());
  const std::size_t block = SlotsToUse(returns.size(), 1);
  std::atomic<std::int64_t> played = 0;
  const auto play = [&](int worker, std::size_t task) {
    if (watch_.gave_up()) return;
    const std::size_t first = task * block;
    const std::size_t count = std::min(block, returns.size() - first);
    EpisodeRunner& runner = RunnerOf(worker);
    runner.Play([&](const ForwardPass& pass) { Forward(network_, packed, pass); }, test.normalizer,
                test.mode, 1,
                [&](std::size_t slot) {
                  return slot < count ? std::optional(test.seeds.Bits(Low(first + slot)))
                                      : std::nullopt;
                });
    for (std::size_t lane = 0; lane < count; ++lane) {
      const Episode episode = runner.episode(lane);
      if (episode.error) std::rethrow_exception(episode.error);
      returns[first + lane] = episode.reward;
      if (trials.empty()) continue;
      trials[first + lane] = runner.TrialOf(lane, test.outputs);
      returns[first + lane] =
          trials[first + lane].cause.empty() ? trials[first + lane].fitness : kNoValue;
    }
    played += static_cast<std::int64_t>(count);
    if (worker == 0 && test.progress) test.progress(played);
  };
  ParallelFor(static_cast<int>(threads()), DivideUp(returns.size(), block), play);
  return ScoreOf(returns, test.outputs, trials);
}

TestScore ScoreOf(std::span<const double> returns, std::span<const std::string> outputs,
                  std::span<const Trial> trials) {
  const auto failed = [](double value) { return std::isnan(value); };
  return {std::ssize(returns), std::count_if(returns.begin(), returns.end(), failed), Mean(returns),
          StandardDeviation(returns),
          trials.empty() ? Outputs() : AllOutputs(outputs, MeanOf(trials))};
}

}  // namespace saltus::internal
