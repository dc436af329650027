// Adam (Kingma and Ba 2015).

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/adam.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/adam-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AdamKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const AdamMoments moments(tensor, tensor.values().adam());
  Descend(tensor, begin, end, [=](Floats h, Cursor at) HWY_ATTR { return moments.Advance(h, at); });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AdamKernel);

std::unique_ptr<Rule> MakeAdam() {
  const auto slots = [](const pb::OptimizerConfig& values) -> std::vector<Slot> {
    return {VelocitySlot(values), {}};
  };
  return MakeOnePassRule(slots, SALTUS_DISPATCHER(AdamKernel));
}

}  // namespace saltus::internal
#endif
