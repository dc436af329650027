#include "optimizers/src/scaling.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/scaling.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void AccumulateKernel(const TensorStep& tensor, std::size_t begin, std::size_t end, double weight) {
  const Floats scale = Constant(tensor.gradient_scale * weight);
  const bool first = !tensor.state->accumulated_weight;
  const float* const gradient = tensor.gradient;
  float* const sums = tensor.state->accumulator.data();
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    at.Store(hn::MulAdd(scale, at.Load(gradient), first ? Splat(0) : at.Load(sums)), sums);
  });
}

void RescaleKernel(const TensorStep& tensor, double factor) {
  const Velocity velocity(tensor);
  const Floats scale = Constant(factor);
  ForEachCursor(0, tensor.size,
                [=](Cursor at) HWY_ATTR { velocity.Store(hn::Mul(velocity.Load(at), scale), at); });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(AccumulateKernel);
HWY_EXPORT(RescaleKernel);

void AddToAccumulators(const Passes& passes, double weight) {
  passes.ForEachRange([&](const TensorStep& tensor, std::size_t begin, std::size_t end) {
    HWY_DYNAMIC_DISPATCH(AccumulateKernel)(tensor, begin, end, weight);
  });
  for (const TensorStep& tensor : passes.tensors()) {
    tensor.state->accumulated_weight = tensor.state->accumulated_weight.value_or(0) + weight;
  }
}

void ClipGradients(const Passes& passes, const pb::OptimizerConfig& optimizer) {
  if (optimizer.clip().empty()) return;
  passes.Sum([](const TensorStep& tensor, std::size_t begin, std::size_t end) {
    return Sums{
        tensor.state->clip_group < 0 ? 0 : SumOfSquares({tensor.gradient + begin, end - begin}), 0};
  });
  for (int group = 0; group < optimizer.clip_size(); ++group) {
    double squares = 0;
    for (const TensorStep& tensor : passes.tensors()) {
      if (tensor.state->clip_group == group)
        squares += tensor.sums[0] * tensor.gradient_scale * tensor.gradient_scale;
    }
    const double limit = optimizer.clip(group).max_norm();
    for (TensorStep& tensor : passes.tensors()) {
      if (tensor.state->clip_group == group)
        tensor.gradient_scale *= limit / std::max(limit, std::sqrt(squares));
    }
  }
}

void RescaleVelocity(TensorState& state, double factor) {
  HWY_DYNAMIC_DISPATCH(RescaleKernel)({.name = {}, .state = &state, .size = state.size}, factor);
}

}  // namespace saltus::internal
#endif
