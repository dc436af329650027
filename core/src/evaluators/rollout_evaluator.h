#ifndef SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/src/evaluators/policy_evaluator.h"
#include "core/src/noise/low_rank.h"
#include "core/src/rollouts/runner_pool.h"

namespace saltus::internal {

// Scores a candidate by its mean return, with one member in each SIMD lane. With dense noise a
// block is one vector of members, which may play several episodes at once. With low-rank noise it
// is several vectors, which share the mean's matrices.
class RolloutEvaluator final : public PolicyEvaluator {
 public:
  RolloutEvaluator(const pb::Config& config, RunnerPool& pool);

  static double Bytes(const pb::Config& config, const Network& network);

  std::size_t block_size() const override { return block_size_; }
  void Score(const Search& search, int worker, std::size_t first,
             std::span<Outcome> outcomes) override;
  TestScore Test(std::span<const float> weights, const Normalizer& normalizer,
                 std::int64_t episodes, const Stream& seeds) override {
    return pool_.Test(weights, normalizer, episodes, seeds);
  }

 private:
  struct Scratch {
    std::optional<PackedWeights> weights;  // With dense noise.
    AlignedArray<float> factors;           // With low-rank noise.
    AlignedArray<float> candidates;        // A row for each member that is being packed.
    AlignedArray<double> returns;          // A row of episodes for each member.
  };

  Scratch& ScratchOf(int worker);
  void ScoreDense(const Search& search, int worker, std::size_t first, std::span<Outcome> outcomes);
  void ScoreFactored(const Search& search, const LowRankNoise& noise, int worker, std::size_t first,
                     std::span<Outcome> outcomes);
  // Plays up to `together` episodes of each member at once.
  void Play(const Search& search, int worker, std::size_t first, std::span<Outcome> outcomes,
            std::size_t together, EpisodeRunner::Act act);

  RunnerPool& pool_;
  std::optional<LowRankNoise> low_rank_;
  std::size_t block_size_;
  std::vector<std::unique_ptr<Scratch>> scratch_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_
