#include "core/src/guides/guide.h"

#include "core/src/guides/noisy/noisy.h"
#include "core/src/guides/surrogate/surrogate.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {

std::unique_ptr<Guide> MakeGuide(const pb::Config& config, const Space& space,
                                 Distribution& strategy) {
  const Sampling sampling = SamplingOf(config);
  if (sampling.noisy) return MakeNoisyGuide(config, space, dynamic_cast<Steerable&>(strategy));
  if (sampling.round > 0) return MakeSurrogate(config, space, dynamic_cast<Steerable&>(strategy));
  return nullptr;
}

double GuideBytes(const pb::Config& config, std::size_t dimension, std::size_t population) {
  if (SamplingOf(config).noisy)
    return sizeof(double) * static_cast<double>(dimension) * static_cast<double>(population + 18);
  return SamplingOf(config).round > 0 ? SurrogateBytes(config, dimension, population) : 0;
}

std::size_t LargestGuidedGeneration(const pb::Config& config) {
  return SamplingOf(config).noisy ? kLargestEstimate : 0;
}

std::int64_t FewestForOneGeneration(const pb::Config& config) {
  const Sampling sampling = SamplingOf(config);
  if (sampling.round > 0 && 2 * sampling.round <= config.population()) return sampling.round;
  return config.population() + (sampling.noisy ? kSmallestEstimate : 0);
}

}  // namespace saltus::internal
