#ifndef SALTUS_POLICIES_SRC_TRAINING_JOB_EVALUATOR_H_
#define SALTUS_POLICIES_SRC_TRAINING_JOB_EVALUATOR_H_

#include <functional>
#include <string>

#include "policies/src/training/policy_evaluator.h"

namespace saltus::internal {

// Of the row that a player packs for each job.
OutcomeColumns JobColumns(const Network& network, std::span<const std::string> outputs, Mode mode);

// Episodes to play, as bytes that another process can be sent.
struct Jobs {
  std::size_t count;
  std::size_t bytes_each;
  // Some consecutive jobs, for JobPlayer::Play.
  FunctionRef<std::string(std::size_t first, std::size_t count)> pack;
  // The results of so many jobs that could not be played, for this cause.
  FunctionRef<std::string(std::size_t count, const std::string& cause)> fail;
  // What all the jobs refer to, in place of holding their weights: the arguments of
  // JobPlayer::Play. The outline is the same through a run. Either is unset if the jobs do without
  // it.
  std::function<std::string()> outline{};
  std::function<std::string()> shared{};
  // If set, it is to hear how many jobs are done, on the caller's thread.
  std::function<void(std::int64_t)> progress{};
};

// Leaves the playing to someone else, such as a pool of Python processes. It scores a generation in
// one call, on the thread that runs the search, and with dense noise to the bits of a
// RolloutEvaluator.
class JobEvaluator final : public PolicyEvaluator {
 public:
  // Gives the results of all the jobs, end to end and in their order.
  using Play = std::function<std::string(const Jobs&)>;

  JobEvaluator(const pb::Config& config, const EnvironmentSpec& spec, Play play)
      : PolicyEvaluator(config, spec), population_(config.population()), play_(std::move(play)) {}

  std::size_t block_size() const override { return population_; }
  int Capacity() const override { return 1; }
  void Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) override;
  TestScore Test(const PolicyTest& test) override;
  StopReason overrun() const override { return overrun_; }

 private:
  std::string Failures(Mode mode, std::size_t count, const std::string& cause) const;
  void Unpack(ByteReader& results, std::size_t row, Outcomes& outcomes);

  StopReason overrun_ = StopReason::kNone;
  std::size_t population_;
  Play play_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_JOB_EVALUATOR_H_
