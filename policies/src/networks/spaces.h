#ifndef SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_
#define SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_

#include "saltus/environment.h"

namespace saltus::internal {

// The most observations, choices or action values. A float holds every index below it exactly.
inline constexpr std::int64_t kWidestSpace = std::int64_t{1} << 24;

void RequireValid(const ActionSpace& actions);
void RequireValid(const EnvironmentSpec& spec);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_
