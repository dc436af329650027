#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_TALLY_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_TALLY_H_

#include <cstddef>
#include <cstdint>

#include "saltus/environment.h"

namespace saltus::internal {

// The running totals of a batch's episodes, a row each.
struct Tally {
  std::int32_t* running;  // The batch's own.
  double* returns;        // NaN once an episode has failed.
  double* steps;
};

// Adds what the environment just wrote to the running slots, and ends those that are done or have a
// reward or an observation that is not finite. Clears `done`. Returns whether any still runs.
bool AddToTally(std::size_t lanes, const Batch& batch, std::size_t observations, double steps_taken,
                const Tally& tally);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_TALLY_H_
