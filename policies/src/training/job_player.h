#ifndef SALTUS_POLICIES_SRC_TRAINING_JOB_PLAYER_H_
#define SALTUS_POLICIES_SRC_TRAINING_JOB_PLAYER_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/src/arithmetic.h"
#include "policies/src/rollouts/episode_runner.h"
#include "policies/src/training/job_evaluator.h"

namespace saltus::internal {

// Plays what a JobEvaluator packed, on one instance of an environment: an episode at a time on a
// plain one, or `slots` episodes at a time on a batch environment.
class JobPlayer {
 public:
  // The config is complete. The last two are as in EpisodeWatch.
  template <class Factory>
  JobPlayer(const pb::Config& config, Factory factory, std::size_t slots, std::int64_t usual_steps,
            EpisodeWatch::Notify notify)
      : source_(std::move(factory)),
        network_(NetworkOf(config, source_.spec())),
        outputs_(DeclaredOutputs(config)),
        watch_(config, source_.spec(), usual_steps, nullptr, std::move(notify)),
        slots_(slots),
        runner_(network_, source_, watch_, DivideUp(slots, source_.lanes())) {}

  // The sampler is of the jobs' outline, or null.
  std::string Play(std::string_view jobs, const RemoteSampler* sampler, std::string_view shared);

 private:
  struct Job {
    Mode mode;
    Ticket ticket;
    std::vector<float> weights;  // If it came with them.
    std::vector<std::uint64_t> seeds;

    std::vector<double> returns{};
    std::vector<Trial> trials{};
    Moments observed{};
    double steps = 0;
  };
  struct Turn {
    Job* job;
    std::uint64_t seed;
  };
  using WriteWeights = FunctionRef<void(const Job&, std::span<float>)>;

  void Pack(std::span<const Turn> turns, WriteWeights write);
  void PlayTurns(std::span<const Turn> turns, const Normalizer& normalizer);
  void AppendResult(const Job& job, std::string& results) const;

  EnvironmentSource source_;
  Network network_;
  std::vector<std::string> outputs_;
  EpisodeWatch watch_;
  std::size_t slots_;
  EpisodeRunner runner_;
  // One set of weights for all slots, or else a set with its own lanes for each vector.
  std::optional<PackedWeights> common_;
  std::vector<PackedWeights> packed_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_JOB_PLAYER_H_
