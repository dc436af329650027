#ifndef SALTUS_POLICIES_SRC_TRAINING_ROLLOUT_EVALUATOR_H_
#define SALTUS_POLICIES_SRC_TRAINING_ROLLOUT_EVALUATOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/src/noise/low_rank.h"
#include "policies/src/rollouts/grouped_forward.h"
#include "policies/src/rollouts/layout_choice.h"
#include "policies/src/rollouts/runner_pool.h"
#include "policies/src/training/policy_evaluator.h"
#include "run/src/loop/launch.h"

namespace saltus::internal {

// Scores a candidate by its mean return. With dense noise a block is at most one vector of members,
// which may play several episodes at once, in the layout that is fastest. With low-rank noise it is
// several vectors, which share the mean's matrices.
class RolloutEvaluator final : public PolicyEvaluator {
 public:
  RolloutEvaluator(const Launch& launch, EnvironmentSource& source);

  std::size_t block_size() const override { return block_size_; }
  double Bytes() const override;
  void Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) override;
  TestScore Test(const PolicyTest& test) override { return pool_.Test(test); }
  StopReason overrun() const override { return watch_.overrun(); }

 private:
  struct Scratch {
    std::optional<LayoutTrial> trial;  // These four are for dense noise.
    std::optional<PackedWeights> weights;
    std::optional<GroupedWeights> groups;
    std::optional<GroupedForward> forward;
    AlignedArray<float> factors;     // With low-rank noise.
    AlignedArray<float> candidates;  // A row for each member that is being packed.
    AlignedArray<double> returns;    // A row of episodes for each member.
    std::vector<Moments> observed;   // By each member, with `normalize`.
  };

  std::vector<std::size_t> Layouts() const;
  std::size_t EpisodesAtOnce() const;
  Scratch& ScratchOf(int worker);
  void ScoreDense(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  void ScoreInLanes(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  void ScoreGrouped(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  void ScoreFactored(const Candidates& candidates, const Block& block, Outcomes& outcomes);
  // Writes up to four members to the worker's rows.
  void Sample(const Candidates& candidates, const Block& some);
  // Plays up to `together` episodes of each member at once. One episode of each takes `width`
  // slots.
  void Play(const Candidates& candidates, const Block& block, std::size_t width,
            std::size_t together, EpisodeRunner::Act act, Outcomes& outcomes,
            GroupedForward* groups = nullptr);

  std::size_t population_;
  EpisodeWatch watch_;
  RunnerPool pool_;
  std::optional<LowRankNoise> low_rank_;
  std::size_t block_size_;
  std::vector<std::size_t> layouts_;  // Rising. Empty with low-rank noise.
  std::vector<std::unique_ptr<Scratch>> scratch_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_ROLLOUT_EVALUATOR_H_
