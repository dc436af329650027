#include "policies/src/training/rollout_evaluator.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/system.h"
#include "base/src/threads.h"
#include "core/src/ranking/statistics.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/weights/stored_moments.h"
#include "policies/src/rollouts/low_rank_forward.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kQuad = PackedWeights::kQuad;

std::size_t RowStride(const Network& network) {
  return RoundUp(network.layout().size(), kMaxLanes);
}
std::size_t FactorStride() { return LowRankVectors() * SimdLanes(); }

}  // namespace

RolloutEvaluator::RolloutEvaluator(const Launch& launch, EnvironmentSource& source)
    : PolicyEvaluator(launch.config(), source.spec()),
      population_(launch.config().population()),
      watch_(launch.config(), source.spec(), source.spec().max_steps, launch.options.interrupt,
             [&launch](const std::string& message) { launch.Notify(message); }),
      pool_(network(), source, ThreadBudget(launch.config().threads()), watch_),
      low_rank_(LowRankOf(launch.config(), network().layout())),
      block_size_(pool_.SlotsToUse(population_, low_rank_ ? LowRankVectors() : 1)),
      layouts_(Layouts()),
      scratch_(pool_.threads()) {}

std::size_t RolloutEvaluator::EpisodesAtOnce() const {
  return std::min(pool_.episodes_at_once(), episodes());
}

std::vector<std::size_t> RolloutEvaluator::Layouts() const {
  if (low_rank_) return {};
  if (network().config().convolution_size() > 0) return {kMemberInEachLane};
  return LayoutsWorthTrying({GroupedWeights::Bytes(network(), pool_.lanes(), 1), block_size_,
                             pool_.lanes(), pool_.batched(), DataCacheBytes(1), DataCacheBytes(2)});
}

double RolloutEvaluator::Bytes() const {
  const std::size_t size = network().layout().size();
  std::size_t weights = low_rank_ ? (FactorStride() + kQuad) * low_rank_->size() : kQuad * size;
  if (!low_rank_ && layouts_.front() == kMemberInEachLane) weights += SimdLanes() * size;
  const std::size_t grouped = low_rank_ ? 0 : layouts_.back();
  const double worker =
      static_cast<double>(weights * sizeof(float) + block_size_ * sizeof(double) * episodes()) +
      GroupedWeights::Bytes(network(), pool_.lanes(), grouped) +
      GroupedForward::Bytes(network(), grouped, EpisodesAtOnce()) + EpisodeRunner::Bytes(network());
  const std::size_t observed = network().config().normalize()
                                   ? sizeof(Moments) + 2 * sizeof(double) * network().observations()
                                   : 0;
  constexpr std::size_t kCopies = 6;  // For tests, and in the two policies of the result.
  return static_cast<double>(kCopies * size * sizeof(float) + observed * population_) +
         worker * static_cast<double>(std::min(pool_.threads(), population_));
}

RolloutEvaluator::Scratch& RolloutEvaluator::ScratchOf(int worker) {
  if (scratch_[worker]) return *scratch_[worker];
  auto scratch = std::make_unique<Scratch>();
  if (low_rank_) {
    scratch->factors = AlignedArray<float>(low_rank_->size() * FactorStride());
  } else {
    scratch->trial.emplace(layouts_);
    if (layouts_.front() == kMemberInEachLane) scratch->weights.emplace(network(), pool_.lanes());
    if (layouts_.back() != kMemberInEachLane) {
      scratch->groups.emplace(network(), pool_.lanes(), layouts_.back());
      scratch->forward.emplace(network(), *scratch->groups, EpisodesAtOnce());
    }
  }
  scratch->candidates =
      AlignedArray<float>(low_rank_ ? low_rank_->size() : kQuad * RowStride(network()));
  scratch->returns = AlignedArray<double>(block_size_ * episodes());
  scratch->observed.resize(network().config().normalize() ? block_size_ : 0);
  return *(scratch_[worker] = std::move(scratch));
}

void RolloutEvaluator::Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  for (std::size_t first = block.first; first < block.end(); first += block_size_) {
    if (watch_.gave_up()) return;
    const Block part{block.worker, first, std::min(block_size_, block.end() - first)};
    if (low_rank_) {
      ScoreFactored(candidates, part, outcomes);
    } else {
      ScoreDense(candidates, part, outcomes);
    }
  }
}

void RolloutEvaluator::Sample(const Candidates& candidates, const Block& some) {
  const std::span<float> memory = ScratchOf(some.worker).candidates.span();
  std::array<Values, kQuad> rows;
  for (std::size_t i = 0; i < some.count; ++i)
    rows[i] = memory.subspan(i * RowStride(network()), candidates.dimension());
  candidates.Sample(some.first, std::span(rows).first(some.count));
}

void RolloutEvaluator::ScoreDense(const Candidates& candidates, const Block& block,
                                  Outcomes& outcomes) {
  LayoutTrial& trial = ScratchOf(block.worker).trial.value();
  const auto start = std::chrono::steady_clock::now();
  if (const std::size_t size = trial.layout(); size == kMemberInEachLane) {
    ScoreInLanes(candidates, block, outcomes);
  } else {
    for (std::size_t first = block.first; first < block.end(); first += size)
      ScoreGrouped(candidates, {block.worker, first, std::min(size, block.end() - first)},
                   outcomes);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  double steps = 1;
  for (std::size_t member = block.first; member < block.end(); ++member)
    steps += outcomes.steps(member);
  // A short block says little about a whole one.
  if (2 * block.count > block_size_) trial.Record(took.count() / steps);
}

void RolloutEvaluator::ScoreInLanes(const Candidates& candidates, const Block& block,
                                    Outcomes& outcomes) {
  Scratch& scratch = ScratchOf(block.worker);
  PackedWeights& weights = scratch.weights.value();
  for (std::size_t lane = 0; lane < block.count; lane += kQuad) {
    Sample(candidates, {block.worker, block.first + lane, std::min(kQuad, block.count - lane)});
    weights.PackQuad(network(), scratch.candidates.data(), RowStride(network()), lane);
  }
  Play(
      candidates, block, pool_.lanes(), EpisodesAtOnce(),
      [&](const ForwardPass& pass) { Forward(network(), weights, pass); }, outcomes);
}

void RolloutEvaluator::ScoreGrouped(const Candidates& candidates, const Block& block,
                                    Outcomes& outcomes) {
  Scratch& scratch = ScratchOf(block.worker);
  GroupedWeights& weights = scratch.groups.value();
  for (const GroupedWeights::Group& group : weights.Arrange(block.count)) {
    Sample(candidates, {block.worker, block.first + group.first_member, group.members});
    weights.Pack(group, scratch.candidates.data(), RowStride(network()));
  }
  GroupedForward& forward = scratch.forward.value();
  Play(
      candidates, block, block.count, EpisodesAtOnce(),
      [&](const ForwardPass& pass) { forward.Run(pass); }, outcomes, &forward);
}

void RolloutEvaluator::ScoreFactored(const Candidates& candidates, const Block& block,
                                     Outcomes& outcomes) {
  Scratch& scratch = ScratchOf(block.worker);
  const FactoredWeights weights{*low_rank_, candidates.mean(), scratch.factors.data(),
                                FactorStride()};
  for (std::size_t member = 0; member < block.count; ++member) {
    candidates.Factor(block.first + member, scratch.candidates.span());
    for (std::size_t i = 0; i < weights.noise.size(); ++i)
      scratch.factors[i * weights.stride + member] = scratch.candidates[i];
  }
  Play(
      candidates, block, RoundUp(block.count, pool_.lanes()), 1,
      [&](const ForwardPass& pass) { Forward(network(), weights, pass); }, outcomes);
}

void RolloutEvaluator::Play(const Candidates& candidates, const Block& block, std::size_t width,
                            std::size_t together, EpisodeRunner::Act act, Outcomes& outcomes,
                            GroupedForward* groups) {
  EpisodeRunner& runner = pool_.RunnerOf(block.worker);
  const std::span<double> returns = ScratchOf(block.worker).returns.span();
  const std::span<Moments> observed = ScratchOf(block.worker).observed;
  for (std::size_t member = block.first; member < block.end(); ++member) outcomes.steps(member) = 0;
  for (Moments& moments : observed) moments.count = 0;
  std::vector<Trial> trials(outputs().empty() ? 0 : block.count * episodes());

  // After an exception only the members below it go on, since theirs would come first.
  std::exception_ptr error;
  std::size_t members = block.count;
  for (std::size_t played = 0; played < episodes() && members > 0; played += together) {
    if (watch_.gave_up()) return;
    const std::size_t count = std::min(together, episodes() - played);
    if (groups != nullptr) groups->Begin(runner.running().first(count * width));
    runner.Play(act, normalizer(), Mode::kTrain, DivideUp(count * width, pool_.lanes()),
                [&](std::size_t slot) -> std::optional<std::uint64_t> {
                  if (slot % width >= members || slot / width >= count) return std::nullopt;
                  return EpisodeSeed(candidates, block.first + slot % width, played + slot / width);
                });
    for (std::size_t member = 0; member < members; ++member) {
      for (std::size_t i = 0; i < count && member < members; ++i) {
        const Episode episode = runner.episode(i * width + member);
        returns[member * episodes() + played + i] = episode.reward;
        if (!trials.empty())
          trials[member * episodes() + played + i] = runner.TrialOf(i * width + member, outputs());
        outcomes.steps(block.first + member) += static_cast<double>(episode.steps);
        if (!observed.empty()) runner.AddObservations(i * width + member, observed[member]);
        if (episode.error) {
          error = episode.error;
          members = member;
        }
      }
    }
  }
  if (error) std::rethrow_exception(error);
  for (std::size_t member = 0; member < members; ++member) {
    outcomes.fitness(block.first + member) = Mean(returns.subspan(member * episodes(), episodes()));
    if (!trials.empty()) {
      outcomes.Set(block.first + member,
                   MeanOf(std::span(trials).subspan(member * episodes(), episodes())));
    }
    if (observed.empty()) continue;
    outcomes.bytes(block.first + member).clear();
    AppendMoments(outcomes.bytes(block.first + member), observed[member]);
  }
}

}  // namespace saltus::internal
