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
                       const std::atomic<bool>* interrupt)
    : network_(network), source_(source), interrupt_(interrupt), runners_(threads) {
  ApplySimdCap();
}

EpisodeRunner& RunnerPool::RunnerOf(int worker) {
  if (!runners_[worker]) runners_[worker] = std::make_unique<EpisodeRunner>(network_, source_);
  return *runners_[worker];
}

std::size_t RunnerPool::SlotsToUse(std::size_t count, std::size_t vectors) const {
  if (source_.one_at_a_time()) return 1;
  return std::min(vectors * SimdLanes(), DivideUp(count, threads()));
}

TestScore RunnerPool::Test(std::span<const float> weights, const Normalizer& normalizer,
                           std::int64_t episodes, const Stream& seeds) {
  const PackedWeights packed(network_, weights);
  std::vector<double> returns(episodes, kNoValue);
  const std::size_t block = SlotsToUse(returns.size(), 1);
  ParallelFor(static_cast<int>(threads()), DivideUp(returns.size(), block),
              [&](int worker, std::size_t task) {
                if (interrupt_ != nullptr && *interrupt_) return;
                const std::size_t first = task * block;
                const std::size_t count = std::min(block, returns.size() - first);
                EpisodeRunner& runner = RunnerOf(worker);
                runner.Play([&](const ForwardPass& pass) { Forward(network_, packed, pass); },
                            normalizer, Mode::kTest, 1,
                            [&](std::size_t slot) {
                              return slot < count ? std::optional(seeds.Bits(Low(first + slot)))
                                                  : std::nullopt;
                            });
                for (std::size_t lane = 0; lane < count; ++lane) {
                  const Episode episode = runner.episode(lane);
                  if (episode.error) std::rethrow_exception(episode.error);
                  returns[first + lane] = episode.reward;
                }
              });
  return ScoreOf(returns);
}

TestScore ScoreOf(std::span<const double> returns) {
  const auto failed = [](double value) { return std::isnan(value); };
  return {std::ssize(returns), std::count_if(returns.begin(), returns.end(), failed), Mean(returns),
          StandardDeviation(returns)};
}

}  // namespace saltus::internal
