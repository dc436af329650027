// LAMB (You et al. 2020): Adam's step, with its decay, scaled for each tensor to the norm of the
// weights. One pass advances the moments and takes both norms, and a second steps.

#include <algorithm>
#include <cmath>

#include "base/src/vector_math.h"
#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/lamb.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/adam-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

Sums LambNormsKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const AdamMoments moments(tensor, tensor.values().lamb());
  const Terms terms(tensor);
  const double step = SquaredNorm(begin, end, [=](Cursor at) HWY_ATTR {
    const Floats w = terms.Weights(at);
    moments.Advance(terms.Gradient(w, at), at);
    // As stored, which in half precision is not as computed.
    return terms.WithDecay(moments.Stored(at), w);
  });
  return {SumOfSquares({tensor.weights + begin, end - begin}), step};
}

void LambStepKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const pb::LambConfig& lamb = tensor.values().lamb();
  double weight_norm = std::sqrt(tensor.sums[0]);
  if (lamb.has_max_weight_norm()) weight_norm = std::min(weight_norm, lamb.max_weight_norm());
  const double trust =
      weight_norm > 0 && tensor.sums[1] > 0 ? weight_norm / std::sqrt(tensor.sums[1]) : 1;
  const Floats rate = Constant(tensor.learning_rate * trust);
  const AdamMoments moments(tensor, lamb);
  const Terms terms(tensor);
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    const Floats w = terms.Weights(at);
    terms.Store(hn::NegMulAdd(rate, terms.WithDecay(moments.Stored(at), w), w), at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(LambNormsKernel);
HWY_EXPORT(LambStepKernel);

class Lamb final : public Rule {
  std::vector<Slot> Slots(const pb::OptimizerConfig& values) const override {
    return {VelocitySlot(values), {}};
  }
  void Apply(Passes& passes) override {
    passes.Sum(SALTUS_DISPATCHER(LambNormsKernel));
    passes.ForEachRange(SALTUS_DISPATCHER(LambStepKernel));
  }
};

}  // namespace

std::unique_ptr<Rule> MakeLamb() { return std::make_unique<Lamb>(); }

}  // namespace saltus::internal
#endif
