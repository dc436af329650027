#ifndef SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_

#include "core/src/evaluators/evaluator.h"
#include "core/src/noise/stream.h"

namespace saltus::internal {

// What the evaluators that play episodes share.
class PolicyEvaluator : public TestingEvaluator {
 public:
  explicit PolicyEvaluator(const pb::Config& config)
      : TestingEvaluator(config.task().control().test_every()) {}

  // Plays one set of weights in test mode. Episode i starts from seeds.Bits(i).
  virtual TestScore Test(std::span<const float> weights, std::int64_t episodes,
                         const Stream& seeds) = 0;

  // Every test plays the same episodes, so that scores can be compared.
  TestScore TestMean(const Search& search) final {
    return Test(search.mean(), search.config().task().control().test_episodes(),
                {search.config().seed(), Purpose::kValidationSeed});
  }

 protected:
  static std::uint64_t EpisodeSeed(const Search& search, std::size_t member, std::size_t episode) {
    return EvaluationSeed(search, search.config().task().control().shared_seeds() ? 0 : member,
                          episode);
  }
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_
