// AdaGrad (Duchi et al. 2011): a <- a + h^2, and the direction is h / (sqrt(a) + epsilon).

#include "optimizers/src/rule.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/adagrad.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AdagradKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const Momentum momentum(tensor, tensor.values().adagrad().momentum());
  const Floats epsilon = Constant(tensor.values().adagrad().epsilon());
  float* const squares = tensor.slot(1);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats a =
        hn::Min(hn::MulAdd(h, h, at.Load(squares)), Splat(std::numeric_limits<float>::max()));
    at.Store(a, squares);
    return momentum.Advance(hn::Div(h, hn::Add(hn::Sqrt(a), epsilon)), at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AdagradKernel);

std::unique_ptr<Rule> MakeAdagrad() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values, values.adagrad().momentum() != 0), {}};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(AdagradKernel));
}

}  // namespace saltus::internal
#endif
