#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_OBSERVATIONS_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_OBSERVATIONS_H_

#include "policies/src/networks/normalizer.h"
#include "saltus/environment.h"

namespace saltus::internal {

// Kernels over a batch's observations, in vectors of `lanes`. Their other arrays have rows of
// batch.stride values too.

void Normalize(std::size_t lanes, const Batch& batch, const Normalizer& normalizer, float* inputs);

// Adds each running slot's distance from `origins`, and its square.
void AddDistances(std::size_t lanes, const Batch& batch, std::size_t observations,
                  const float* origins, double* sums, double* squares);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_OBSERVATIONS_H_
