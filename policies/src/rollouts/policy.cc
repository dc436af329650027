#include "saltus/policy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "policies/src/rollouts/forward.h"
#include "policies/src/rollouts/policy_state.h"

namespace saltus {

using internal::kMaxLanes;
using internal::PolicyState;

PolicyState::PolicyState(Network shape, std::span<const float> values, Normalizer own_normalizer,
                         std::string own_spaces)
    : network(std::move(shape)),
      weights(values.begin(), values.end()),
      normalizer(std::move(own_normalizer)),
      spaces(std::move(own_spaces)),
      packed(network, values),
      memory(network.state_size() * kMaxLanes),
      rows((network.observations() + network.actions().size() + network.scratch_size()) *
           kMaxLanes) {
  ApplySimdCap();
}

Policy::Policy(std::unique_ptr<PolicyState> state) : state_(std::move(state)) {}
Policy::Policy(const Policy& other)
    : state_(std::make_unique<PolicyState>(other.state_->network, other.weights(),
                                           other.state_->normalizer, other.state_->spaces)) {
  std::ranges::copy(other.state_->memory, state_->memory.begin());
}
Policy::~Policy() = default;

Policy& Policy::operator=(const Policy& other) {
  if (this != &other) state_ = std::move(Policy(other).state_);
  return *this;
}

void Policy::Reset() { std::ranges::fill(state_->memory, 0.0F); }

void Policy::Act(View<const float> observation, View<float> action) {
  if (observation.size() != observations() || action.size() != actions().size()) {
    internal::Refuse(
        "the policy takes an observation of size {} and gives an action of size {}, not {} and {}",
        observations(), actions().size(), observation.size(), action.size());
  }
  const internal::Normalizer& normalizer = state_->network.Effective(state_->normalizer);
  // The training kernel, with one lane in use.
  float* const observation_rows = state_->rows.data();
  float* const action_rows = observation_rows + observation.size() * kMaxLanes;
  for (std::size_t i = 0; i < observation.size(); ++i) {
    if (!std::isfinite(observation[i]))
      internal::Refuse("observation {} is {}: it must be finite", i, observation[i]);
    observation_rows[i * kMaxLanes] =
        normalizer.empty() ? observation[i]
                           : (observation[i] - normalizer.shift()[i]) * normalizer.factor()[i];
  }
  Forward(state_->network, state_->packed,
          {observation_rows, action_rows, kMaxLanes, 1, action_rows + action.size() * kMaxLanes,
           internal::NarrowLanes(), false, state_->memory.data()});
  for (std::size_t i = 0; i < action.size(); ++i) action[i] = action_rows[i * kMaxLanes];
}

Policy Policy::MemberPolicy(const Evaluations& members, std::size_t member) const {
  if (member >= members.size())
    internal::Refuse("there is no member {}; the {} members are numbered from 0", member,
                     members.size());
  const std::size_t context = members.contexts.empty() ? 0 : 2 * observations();
  if (members.points.size() != members.size() * layout().size() ||
      members.names.size() != layout().size() ||
      members.contexts.size() != members.size() * context)
    internal::Refuse("these members are not policies with this one's network");
  const std::vector<float> values(members.point(member).begin(), members.point(member).end());
  return PolicyState::MakePolicy(
      state_->network, values,
      internal::Normalizer::OfContext(
          std::span(members.contexts).subspan(member * context, context)),
      state_->spaces);
}

std::size_t Policy::observations() const { return state_->network.observations(); }
const ActionSpace& Policy::actions() const { return state_->network.actions(); }
const Layout& Policy::layout() const { return state_->network.layout(); }
std::span<const float> Policy::weights() const { return state_->weights; }

}  // namespace saltus
