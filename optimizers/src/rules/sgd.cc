// v <- momentum v + (1 - dampening) h. The direction is v, or with Nesterov h + momentum v.

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/sgd.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void SgdKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const Velocity velocity(tensor);
  if (!velocity.exists()) {
    return Descend(tensor, begin, end, [](Floats h, Cursor /*at*/) HWY_ATTR { return h; });
  }
  const pb::SgdConfig& sgd = tensor.values().sgd();
  const Floats momentum = Constant(sgd.momentum());
  const Floats share = Constant(1 - sgd.dampening());
  const bool nesterov = sgd.nesterov();
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats v = hn::MulAdd(momentum, velocity.Load(at), hn::Mul(share, h));
    velocity.Store(v, at);
    return nesterov ? hn::MulAdd(momentum, v, h) : v;
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(SgdKernel);

std::unique_ptr<Rule> MakeSgd() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values, values.sgd().momentum() != 0)};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(SgdKernel));
}

}  // namespace saltus::internal
#endif
