#include "core/src/evaluators/policy_evaluator.h"

#include <cmath>

#include "core/src/networks/moments_bytes.h"
#include "proto/src/rollout_values.h"

namespace saltus::internal {

PolicyEvaluator::PolicyEvaluator(const pb::Config& config)
    : TestingEvaluator(RolloutValues(config).test_every()),
      control_(RolloutValues(config)),
      observed_(control_.network().normalize() ? config.population() : 0) {}

// Every test plays the same episodes, so that scores can be compared.
TestScore PolicyEvaluator::TestMean(const Search& search) {
  return Test(search.mean(), Normalizer(search.observed()), control_.test_episodes(),
              {search.config().seed(), Purpose::kValidationSeed});
}

void PolicyEvaluator::BeforeScoring(const Search& search) {
  normalizer_ = Normalizer(search.observed());
  for (Moments& moments : observed_) moments.count = 0;
}

void PolicyEvaluator::PackExtras(std::size_t member, std::string& bytes) const {
  if (!observed_.empty()) AppendMoments(bytes, observed_[member]);
}

void PolicyEvaluator::UnpackExtras(std::size_t member, ByteReader& reader) {
  if (!observed_.empty()) observed_[member] = TakeMoments(reader);
}

void PolicyEvaluator::AfterScoring(Search& search, std::span<const Outcome> outcomes) {
  for (std::size_t member = 0; member < observed_.size(); ++member) {
    if (std::isfinite(outcomes[member].fitness)) search.Observe(observed_[member]);
  }
}

}  // namespace saltus::internal
