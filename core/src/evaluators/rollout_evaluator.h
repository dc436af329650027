#ifndef SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_

#include <memory>
#include <span>
#include <vector>

#include "core/src/evaluators/policy_evaluator.h"
#include "core/src/rollouts/runner_pool.h"

namespace saltus::internal {

// Scores a candidate by its mean return, with one member in each SIMD lane, and tests the mean
// every few generations.
class RolloutEvaluator final : public PolicyEvaluator {
 public:
  RolloutEvaluator(const pb::Config& config, RunnerPool& pool);

  static double Bytes(const pb::Config& config, const Network& network, std::size_t most_vectors);

  std::size_t block_size() const override { return block_size_; }
  void Score(const Search& search, int worker, std::size_t first,
             std::span<Outcome> outcomes) override;
  TestScore Test(std::span<const float> weights, std::int64_t episodes,
                 const Stream& seeds) override {
    return pool_.Test(weights, episodes, seeds);
  }

 private:
  struct Scratch {
    PackedWeights weights;
    AlignedArray<float> candidates;  // PackedWeights::kQuad rows.
    AlignedArray<double> returns;    // A row of episodes for each lane.
  };

  void Pack(const Search& search, std::size_t first, std::size_t count, Scratch& scratch) const;
  void ScoreBlock(const Search& search, int worker, std::size_t first, std::span<Outcome> outcomes);

  RunnerPool& pool_;
  std::size_t block_size_;
  std::vector<std::unique_ptr<Scratch>> scratch_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_ROLLOUT_EVALUATOR_H_
