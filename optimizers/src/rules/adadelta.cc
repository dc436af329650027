// AdaDelta (Zeiler 2012): a averages h^2, the direction x is h sqrt(u + epsilon) / sqrt(a +
// epsilon), and u then averages x^2.

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/adadelta.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AdadeltaKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::AdadeltaConfig& adadelta = tensor.values().adadelta();
  const Momentum momentum(tensor, adadelta.momentum());
  const MovingAverage average(adadelta.alpha());
  const Floats epsilon = Constant(adadelta.epsilon());
  float* const squares = tensor.slot(1);
  float* const moves = tensor.slot(2);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats a = average.Next(at.Load(squares), hn::Mul(h, h));
    const Floats u = at.Load(moves);
    const Floats x =
        hn::Mul(hn::Div(h, hn::Sqrt(hn::Add(a, epsilon))), hn::Sqrt(hn::Add(u, epsilon)));
    at.Store(a, squares);
    at.Store(average.Next(u, hn::Mul(x, x)), moves);
    return momentum.Advance(x, at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AdadeltaKernel);

std::unique_ptr<Rule> MakeAdadelta() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values, values.adadelta().momentum() != 0), {}, {}};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(AdadeltaKernel));
}

}  // namespace saltus::internal
#endif
