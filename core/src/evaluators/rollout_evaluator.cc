#include "core/src/evaluators/rollout_evaluator.h"

#include <algorithm>
#include <array>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/engine/statistics.h"
#include "core/src/rollouts/low_rank_forward.h"
#include "core/src/strategies/perturbation.h"
#include "proto/src/rollout_values.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kQuad = PackedWeights::kQuad;

std::size_t RowStride(const Network& network) {
  return RoundUp(network.layout().size(), kMaxLanes);
}
std::size_t FactorStride() { return LowRankVectors() * SimdLanes(); }

}  // namespace

RolloutEvaluator::RolloutEvaluator(const pb::Config& config, RunnerPool& pool)
    : PolicyEvaluator(config),
      pool_(pool),
      low_rank_(LowRankOf(config, pool.network().layout())),
      block_size_(pool.SlotsToUse(config.population(), low_rank_ ? LowRankVectors() : 1)),
      scratch_(pool.threads()) {}

double RolloutEvaluator::Bytes(const pb::Config& config, const Network& network) {
  const std::optional<LowRankNoise> low_rank = LowRankOf(config, network.layout());
  const std::size_t members = low_rank ? FactorStride() : SimdLanes();
  const std::size_t weights =
      (members + kQuad) * (low_rank ? low_rank->size() : network.layout().size());
  const double worker =
      static_cast<double>(weights * sizeof(float) +
                          members * sizeof(double) * RolloutValues(config).episodes()) +
      EpisodeRunner::Bytes(network);
  const std::size_t observed = network.config().normalize()
                                   ? sizeof(Moments) + 2 * sizeof(double) * network.observations()
                                   : 0;
  return static_cast<double>(2 * network.layout().size() * sizeof(float) +
                             observed * config.population()) +
         worker * static_cast<double>(
                      std::min<std::int64_t>(ThreadBudget(config.threads()), config.population()));
}

RolloutEvaluator::Scratch& RolloutEvaluator::ScratchOf(int worker) {
  if (scratch_[worker]) return *scratch_[worker];
  auto scratch = std::make_unique<Scratch>();
  if (low_rank_) {
    scratch->factors = AlignedArray<float>(low_rank_->size() * FactorStride());
  } else {
    scratch->weights.emplace(pool_.network(), pool_.lanes());
  }
  scratch->candidates =
      AlignedArray<float>(low_rank_ ? low_rank_->size() : kQuad * RowStride(pool_.network()));
  scratch->returns = AlignedArray<double>(block_size_ * episodes());
  return *(scratch_[worker] = std::move(scratch));
}

void RolloutEvaluator::Score(const Search& search, int worker, std::size_t first,
                             std::span<Outcome> outcomes) {
  for (std::size_t done = 0; done < outcomes.size(); done += block_size_) {
    const auto block = outcomes.subspan(done, std::min(block_size_, outcomes.size() - done));
    if (low_rank_) {
      ScoreFactored(search, *low_rank_, worker, first + done, block);
    } else {
      ScoreDense(search, worker, first + done, block);
    }
  }
}

void RolloutEvaluator::ScoreDense(const Search& search, int worker, std::size_t first,
                                  std::span<Outcome> outcomes) {
  const Network& network = pool_.network();
  Scratch& scratch = ScratchOf(worker);
  PackedWeights& weights = scratch.weights.value();
  const std::size_t stride = RowStride(network);
  std::array<Values, kQuad> rows;
  for (std::size_t i = 0; i < kQuad; ++i)
    rows[i] = scratch.candidates.span().subspan(i * stride, network.layout().size());
  for (std::size_t lane = 0; lane < outcomes.size(); lane += kQuad) {
    search.SampleMembers(first + lane,
                         std::span(rows).first(std::min(kQuad, outcomes.size() - lane)));
    weights.PackQuad(network, scratch.candidates.data(), stride, lane);
  }
  Play(search, worker, first, outcomes, pool_.episodes_at_once(),
       [&](const ForwardPass& pass) { Forward(network, weights, pass); });
}

void RolloutEvaluator::ScoreFactored(const Search& search, const LowRankNoise& noise, int worker,
                                     std::size_t first, std::span<Outcome> outcomes) {
  Scratch& scratch = ScratchOf(worker);
  const FactoredWeights weights{noise, search.mean(), scratch.factors.data(), FactorStride()};
  for (std::size_t member = 0; member < outcomes.size(); ++member) {
    search.FactorMember(first + member, scratch.candidates.span());
    for (std::size_t i = 0; i < noise.size(); ++i)
      scratch.factors[i * weights.stride + member] = scratch.candidates[i];
  }
  Play(search, worker, first, outcomes, 1,
       [&](const ForwardPass& pass) { Forward(pool_.network(), weights, pass); });
}

void RolloutEvaluator::Play(const Search& search, int worker, std::size_t first,
                            std::span<Outcome> outcomes, std::size_t together,
                            EpisodeRunner::Act act) {
  EpisodeRunner& runner = pool_.RunnerOf(worker);
  const std::span<double> returns = ScratchOf(worker).returns.span();
  const std::size_t width = RoundUp(outcomes.size(), pool_.lanes());  // The slots of one episode.
  std::fill(outcomes.begin(), outcomes.end(), Outcome{});

  // After an exception only the members below it go on, since theirs would come first.
  std::exception_ptr error;
  std::size_t members = outcomes.size();
  for (std::size_t played = 0; played < episodes() && members > 0; played += together) {
    const std::size_t count = std::min(together, episodes() - played);
    runner.Play(act, normalizer(), Mode::kTrain, count * width / pool_.lanes(),
                [&](std::size_t slot) -> std::optional<std::uint64_t> {
                  if (slot % width >= members) return std::nullopt;
                  return EpisodeSeed(search, first + slot % width, played + slot / width);
                });
    for (std::size_t member = 0; member < members; ++member) {
      for (std::size_t i = 0; i < count && member < members; ++i) {
        const Episode episode = runner.episode(i * width + member);
        returns[member * episodes() + played + i] = episode.reward;
        outcomes[member].steps += episode.steps;
        if (Moments* observed = ObservedBy(first + member))
          runner.AddObservations(i * width + member, *observed);
        if (episode.error) {
          error = episode.error;
          members = member;
        }
      }
    }
  }
  if (error) std::rethrow_exception(error);
  for (std::size_t member = 0; member < members; ++member)
    outcomes[member].fitness = Mean(returns.subspan(member * episodes(), episodes()));
}

}  // namespace saltus::internal
