// AdaMax (Kingma and Ba 2015): m as in Adam, u <- max(beta2 u, |h| + epsilon), and the direction is
// the corrected m over u.

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/adamax.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AdamaxKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::AdamConfig& adamax = tensor.values().adamax();
  const Velocity means(tensor);
  const MovingAverage average(adamax.beta1());
  const Floats correction =
      Constant(adamax.bias_correction() ? 1 / BiasCorrection(adamax.beta1(), tensor) : 1);
  const Floats decay = Constant(adamax.beta2());
  const Floats epsilon = Constant(adamax.epsilon());
  float* const maxima = tensor.slot(1);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats m = average.Next(means.Load(at), h);
    const Floats u = hn::Max(hn::Mul(decay, at.Load(maxima)), hn::Add(hn::Abs(h), epsilon));
    means.Store(m, at);
    at.Store(u, maxima);
    return hn::Div(hn::Mul(m, correction), u);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AdamaxKernel);

std::unique_ptr<Rule> MakeAdamax() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values), {}};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(AdamaxKernel));
}

}  // namespace saltus::internal
#endif
