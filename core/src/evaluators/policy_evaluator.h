#ifndef SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_

#include <vector>

#include "core/src/evaluators/evaluator.h"
#include "core/src/networks/normalizer.h"
#include "core/src/noise/stream.h"

namespace saltus::internal {

// What the evaluators that play episodes share: seeds, tests, and the observation normaliser. That
// is frozen within a generation, and then takes in each member's observations, in their order.
class PolicyEvaluator : public TestingEvaluator {
 public:
  explicit PolicyEvaluator(const pb::Config& config);

  // Plays one policy in test mode. Episode i starts from seeds.Bits(i).
  virtual TestScore Test(std::span<const float> weights, const Normalizer& normalizer,
                         std::int64_t episodes, const Stream& seeds) = 0;

  TestScore TestMean(const Search& search) final;
  void BeforeScoring(const Search& search) final;
  void PackExtras(std::size_t member, std::string& bytes) const final;
  void UnpackExtras(std::size_t member, ByteReader& reader) final;
  void AfterScoring(Search& search, std::span<const Outcome> outcomes) final;

 protected:
  std::uint64_t EpisodeSeed(const Search& search, std::size_t member, std::size_t episode) const {
    return EvaluationSeed(search, control_.shared_seeds() ? 0 : member, episode);
  }
  std::size_t episodes() const { return control_.episodes(); }
  const Normalizer& normalizer() const { return normalizer_; }
  // Where a member's observations go, or null without `normalize`.
  Moments* ObservedBy(std::size_t member) {
    return observed_.empty() ? nullptr : &observed_[member];
  }

 private:
  pb::ControlConfig control_;
  Normalizer normalizer_;
  std::vector<Moments> observed_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_POLICY_EVALUATOR_H_
