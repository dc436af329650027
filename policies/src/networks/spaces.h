#ifndef SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_
#define SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_

#include <algorithm>

#include "saltus/environment.h"

namespace saltus::internal {

// The most observations, choices or action values. A float holds every index below it exactly.
inline constexpr std::int64_t kWidestSpace = std::int64_t{1} << 24;

void RequireValid(const ActionSpace& actions);
void RequireValid(const std::vector<Image>& images, std::int64_t observations);
void RequireValid(const EnvironmentSpec& spec);

// Of one value of an action, or 0 if that is continuous.
inline std::size_t ChoicesOf(const ActionSpace& actions, std::size_t value) {
  return actions.choices_of.empty() ? actions.choices : actions.choices_of[value];
}
// A network has an output for each continuous value, and one for each choice of an index.
inline std::size_t OutputsFor(const ActionSpace& actions, std::size_t value) {
  return std::max<std::size_t>(ChoicesOf(actions, value), 1);
}
std::size_t OutputsFor(const ActionSpace& actions);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_SPACES_H_
