#include "core/src/evaluators/rollout_evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/engine/statistics.h"
#include "core/src/rollouts/forward.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kQuad = PackedWeights::kQuad;

std::size_t RowStride(const Network& network) {
  return RoundUp(network.layout().size(), kMaxLanes);
}

}  // namespace

RolloutEvaluator::RolloutEvaluator(const pb::Config& config, RunnerPool& pool)
    : PolicyEvaluator(config),
      pool_(pool),
      block_size_(pool.LanesToUse(config.population())),
      scratch_(pool.threads()) {}

double RolloutEvaluator::Bytes(const pb::Config& config, const Network& network,
                               std::size_t most_vectors) {
  const auto copy = static_cast<double>(network.layout().size() * sizeof(float));
  const auto lanes = static_cast<double>(SimdLanes());
  const double worker =
      (lanes + kQuad) * copy + EpisodeRunner::Bytes(network, most_vectors) +
      lanes * sizeof(double) * static_cast<double>(config.task().control().episodes());
  return 2 * copy + worker * static_cast<double>(std::min<std::int64_t>(
                                 ThreadBudget(config.threads()), config.population()));
}

void RolloutEvaluator::Score(const Search& search, int worker, std::size_t first,
                             std::span<Outcome> outcomes) {
  if (!scratch_[worker]) {
    const Network& network = pool_.network();
    scratch_[worker] = std::make_unique<Scratch>(Scratch{
        PackedWeights(network, SimdLanes()), AlignedArray<float>(kQuad * RowStride(network)),
        AlignedArray<double>(block_size_ * search.config().task().control().episodes())});
  }
  for (std::size_t done = 0; done < outcomes.size(); done += block_size_) {
    ScoreBlock(search, worker, first + done,
               outcomes.subspan(done, std::min(block_size_, outcomes.size() - done)));
  }
}

void RolloutEvaluator::Pack(const Search& search, std::size_t first, std::size_t count,
                            Scratch& scratch) const {
  const Network& network = pool_.network();
  const std::size_t stride = RowStride(network);
  std::array<Values, kQuad> rows;
  for (std::size_t i = 0; i < kQuad; ++i)
    rows[i] = scratch.candidates.span().subspan(i * stride, network.layout().size());
  for (std::size_t lane = 0; lane < count; lane += kQuad) {
    search.SampleMembers(first + lane, std::span(rows).first(std::min(kQuad, count - lane)));
    scratch.weights.PackQuad(network, scratch.candidates.data(), stride, lane);
  }
}

void RolloutEvaluator::ScoreBlock(const Search& search, int worker, std::size_t first,
                                  std::span<Outcome> outcomes) {
  const pb::ControlConfig& control = search.config().task().control();
  const auto episodes = static_cast<std::size_t>(control.episodes());
  Scratch& scratch = *scratch_[worker];
  EpisodeRunner& runner = pool_.RunnerOf(worker);
  Pack(search, first, outcomes.size(), scratch);
  std::fill(outcomes.begin(), outcomes.end(), Outcome{});

  // After an exception only the members below it go on, since theirs would come first.
  std::exception_ptr error;
  std::size_t members = outcomes.size();
  for (std::size_t played = 0; played < episodes && members > 0; played += pool_.most_vectors()) {
    const std::size_t vectors = std::min(pool_.most_vectors(), episodes - played);
    runner.Play(scratch.weights, Mode::kTrain, vectors, members,
                [&](std::size_t vector, std::size_t lane) {
                  return EpisodeSeed(search, first + lane, played + vector);
                });
    for (std::size_t lane = 0; lane < members; ++lane) {
      for (std::size_t vector = 0; vector < vectors && lane < members; ++vector) {
        const Episode episode = runner.episode(vector, lane);
        scratch.returns[lane * episodes + played + vector] = episode.reward;
        outcomes[lane].steps += episode.steps;
        if (episode.error) {
          error = episode.error;
          members = lane;
        }
      }
    }
  }
  if (error) std::rethrow_exception(error);
  for (std::size_t lane = 0; lane < members; ++lane) {
    outcomes[lane].fitness = Mean(scratch.returns.span().subspan(lane * episodes, episodes));
  }
}

}  // namespace saltus::internal
