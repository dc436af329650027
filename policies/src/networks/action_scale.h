#ifndef SALTUS_POLICIES_SRC_NETWORKS_ACTION_SCALE_H_
#define SALTUS_POLICIES_SRC_NETWORKS_ACTION_SCALE_H_

#include <vector>

#include "saltus/environment.h"

namespace saltus::internal {

// An action is origin + factor * output, before it is clipped. Both are empty where that changes
// no output.
struct ActionScale {
  // Maps outputs from -1 to 1 onto each range. With only one bound, an output of 0 lies on it.
  static ActionScale Onto(const ActionSpace& actions);

  bool empty() const { return origin.empty(); }

  std::vector<float> origin;
  std::vector<float> factor;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_ACTION_SCALE_H_
