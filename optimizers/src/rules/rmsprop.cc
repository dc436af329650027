// RMSProp: a averages h^2, and if centred c averages h. The direction is
// h / (sqrt(a - c^2) + epsilon), or in TensorFlow's variant h / sqrt(a - c^2 + epsilon).

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/rmsprop.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void RmspropKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::RmspropConfig& rmsprop = tensor.values().rmsprop();
  const Momentum momentum(tensor, rmsprop.momentum());
  const MovingAverage average(rmsprop.alpha());
  const Floats inside = Constant(rmsprop.tensorflow() ? rmsprop.epsilon() : 0);
  const Floats outside = Constant(rmsprop.tensorflow() ? 0 : rmsprop.epsilon());
  const bool centered = rmsprop.centered();
  float* const squares = tensor.slot(1);
  float* const centres = tensor.slot(2);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    Floats spread = average.Next(at.Load(squares), hn::Mul(h, h));
    at.Store(spread, squares);
    if (centres != nullptr) {
      const Floats c = average.Next(at.Load(centres), h);
      at.Store(c, centres);
      if (centered) spread = hn::Max(hn::NegMulAdd(c, c, spread), Splat(0));
    }
    return momentum.Advance(hn::Div(h, hn::Add(hn::Sqrt(hn::Add(spread, inside)), outside)), at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(RmspropKernel);

std::unique_ptr<Rule> MakeRmsprop() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values, values.rmsprop().momentum() != 0),
            {.start = values.rmsprop().tensorflow() ? 1.0F : 0.0F},
            {.used = values.rmsprop().centered()}};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(RmspropKernel));
}

}  // namespace saltus::internal
#endif
