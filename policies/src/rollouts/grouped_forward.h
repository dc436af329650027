#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_

#include <cstdint>
#include <span>

#include "policies/src/rollouts/forward.h"
#include "policies/src/rollouts/grouped_weights.h"

namespace saltus::internal {

// As Forward with PackedWeights, and to the same bits. Slot s plays member s % weights.members(), and
// `running` has a flag for each slot in use. A group without a running slot is skipped. The state is
// in a layout of this function's own.
void Forward(const Network& network, GroupedWeights& weights, std::span<const std::int32_t> running,
             const ForwardPass& pass);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_
