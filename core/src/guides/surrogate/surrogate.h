#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_SURROGATE_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_SURROGATE_H_

#include "core/src/guides/guide.h"

namespace saltus::internal {

// Opens each attempt with a local search on a model of the outputs, and then lets the same kind of
// model screen the strategy's populations. Each generation is one round of evaluations.
std::unique_ptr<Guide> MakeSurrogate(const pb::Config& config, const Space& space,
                                     Steerable& strategy);
double SurrogateBytes(const pb::Config& config, std::size_t dimension, std::size_t population);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_SURROGATE_H_
