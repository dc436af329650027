// Adam (Kingma and Ba 2015): m and s average h and h^2, and the direction is m / (sqrt(s) +
// epsilon) after both are corrected for their start at zero.

#include <cmath>

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/adam.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AdamKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::AdamConfig& adam = tensor.values().adam();
  const auto correction = [&](double beta) {
    return adam.bias_correction() ? BiasCorrection(beta, tensor.state->steps) : 1;
  };
  const MovingAverage first(adam.beta1());
  const MovingAverage second(adam.beta2());
  const Floats first_scale = Constant(1 / correction(adam.beta1()));
  const Floats root_scale = Constant(1 / std::sqrt(correction(adam.beta2())));
  const Floats epsilon = Constant(adam.epsilon());
  float* const means = tensor.slot(0);
  float* const squares = tensor.slot(1);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats m = first.Next(at.Load(means), h);
    const Floats s = second.Next(at.Load(squares), hn::Mul(h, h));
    at.Store(m, means);
    at.Store(s, squares);
    return hn::Div(hn::Mul(m, first_scale), hn::MulAdd(hn::Sqrt(s), root_scale, epsilon));
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(AdamKernel);

class Adam final : public Rule {
  std::vector<Slot> Slots(const pb::OptimizerConfig& /*values*/) const override { return {{}, {}}; }
  void Apply(Passes& passes) override { passes.ForEachRange(&HWY_DYNAMIC_DISPATCH(AdamKernel)); }
};

}  // namespace

std::unique_ptr<Rule> MakeAdam() { return std::make_unique<Adam>(); }

}  // namespace saltus::internal
#endif
