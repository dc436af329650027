// v <- momentum v + (1 - dampening) h. The direction is v, or with Nesterov h + momentum v.

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/sgd.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void SgdKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::SgdConfig& sgd = tensor.values().sgd();
  if (sgd.momentum() == 0) {
    Descend(tensor, begin, end, [](Floats h, Cursor /*at*/) HWY_ATTR { return h; });
    return;
  }
  const Floats momentum = Constant(sgd.momentum());
  const Floats share = Constant(1 - sgd.dampening());
  const bool nesterov = sgd.nesterov();
  float* const velocity = tensor.slot(0);
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR {
    const Floats v = hn::MulAdd(momentum, at.Load(velocity), hn::Mul(share, h));
    at.Store(v, velocity);
    return nesterov ? hn::MulAdd(momentum, v, h) : v;
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(SgdKernel);

class Sgd final : public Rule {
  std::vector<Slot> Slots(const pb::OptimizerConfig& values) const override {
    return {{.used = values.sgd().momentum() != 0}};
  }
  void Apply(Passes& passes) override { passes.ForEachRange(&HWY_DYNAMIC_DISPATCH(SgdKernel)); }
};

}  // namespace

std::unique_ptr<Rule> MakeSgd() { return std::make_unique<Sgd>(); }

}  // namespace saltus::internal
#endif
