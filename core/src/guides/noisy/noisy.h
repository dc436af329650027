#ifndef SALTUS_CORE_SRC_GUIDES_NOISY_NOISY_H_
#define SALTUS_CORE_SRC_GUIDES_NOISY_NOISY_H_

#include "core/src/guides/guide.h"

namespace saltus::internal {

// The fewest and the most candidates of a generation that evaluates only the mean.
inline constexpr std::int64_t kSmallestEstimate = 2;
inline constexpr std::int64_t kLargestEstimate = 1000;

// Enlarges the population while noise hides the progress, averages the strategy's means into an
// answer, and spends the last generation on that answer. docs/noisy.md gives the rules.
std::unique_ptr<Guide> MakeNoisyGuide(const pb::Config& config, const Space& space,
                                      Steerable& strategy);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_NOISY_NOISY_H_
