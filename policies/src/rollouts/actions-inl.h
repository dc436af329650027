// From a network's outputs to actions. Highway includes this file once for each target.
#if defined(SALTUS_POLICIES_SRC_ROLLOUTS_ACTIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_POLICIES_SRC_ROLLOUTS_ACTIONS_INL_H_
#undef SALTUS_POLICIES_SRC_ROLLOUTS_ACTIONS_INL_H_
#else
#define SALTUS_POLICIES_SRC_ROLLOUTS_ACTIONS_INL_H_
#endif

#include "base/src/simd-inl.h"
#include "policies/src/networks/spaces.h"
#include "policies/src/rollouts/forward.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// Comparisons, unlike Min and Max, treat NaN alike on every target.
HWY_INLINE Floats IndexOfLargest(const float* outputs, std::size_t stride, std::size_t count) {
  Floats largest = hn::Load(kFloats, outputs);
  Floats index = Splat(0);
  for (std::size_t i = 1; i < count; ++i) {
    const Floats output = hn::Load(kFloats, outputs + i * stride);
    const auto larger = hn::Gt(output, largest);
    largest = hn::IfThenElse(larger, output, largest);
    index = hn::IfThenElse(larger, Splat(static_cast<float>(i)), index);
  }
  return index;
}

HWY_INLINE void ChooseActions(const Network& network, const float* outputs, std::size_t stride,
                              const ForwardPass& pass) {
  const ActionSpace& space = network.actions();
  const ActionScale& scale = network.action_scale();
  for (std::size_t i = 0; i < space.size(); ++i) {
    const std::size_t choices = ChoicesOf(space, i);
    float* const action = pass.actions + i * pass.stride;
    for (std::size_t slot = 0; slot < pass.vectors * kLanes; slot += kLanes) {
      Floats x = hn::Load(kFloats, outputs + slot);
      if (choices > 0) {
        x = IndexOfLargest(outputs + slot, stride, choices);
      } else {
        if (!scale.empty()) x = hn::MulAdd(x, Splat(scale.factor[i]), Splat(scale.origin[i]));
        x = hn::IfThenElse(hn::Gt(x, Splat(space.low[i])), x, Splat(space.low[i]));
        x = hn::IfThenElse(hn::Lt(x, Splat(space.high[i])), x, Splat(space.high[i]));
      }
      hn::Store(x, kFloats, action + slot);
    }
    outputs += OutputsFor(space, i) * stride;
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
