// What the rules' kernels share. Included once for each target.
#if defined(SALTUS_OPTIMIZERS_SRC_RULE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#undef SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#else
#define SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#endif

#include <cstdint>

#include "base/src/simd-inl.h"
#include "optimizers/src/tensor_state.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// A position in a tensor: one vector, or less at its end.
struct Cursor {
  HWY_INLINE Floats Load(const float* array) const {
    return LoadFirst(kFloats, array + index, count);
  }
  HWY_INLINE void Store(Floats values, float* array) const {
    StoreFirst(values, kFloats, array + index, count);
  }

  std::size_t index;
  std::size_t count;
};

HWY_INLINE Floats Constant(double value) { return Splat(static_cast<float>(value)); }

// average <- decay * average + (1 - decay) * value.
class MovingAverage {
 public:
  explicit MovingAverage(double decay) : keep_(Constant(decay)), add_(Constant(1 - decay)) {}
  HWY_INLINE Floats Next(Floats average, Floats value) const {
    return hn::MulAdd(keep_, average, hn::Mul(add_, value));
  }

 private:
  Floats keep_;
  Floats add_;
};

// 1 - decay^steps. Multiplications alone give the same bits with every C library.
inline double BiasCorrection(double decay, std::int64_t steps) {
  double power = 1;
  for (; steps > 0; steps /= 2) {
    if (steps % 2 == 1) power *= decay;
    decay *= decay;
  }
  return 1 - power;
}

// The fused pass: w <- w - rate * (direction(h, cursor) + D), with h and D as the decay mode says.
template <class Direction>
HWY_INLINE void Descend(const TensorStep& tensor, std::size_t begin, std::size_t end,
                        Direction direction) {
  const bool l2 = tensor.values().decay_mode() == pb::OptimizerConfig::L2;
  const Floats gradient_decay = Constant(l2 ? tensor.values().weight_decay() : 0);
  const Floats step_decay = Constant(l2 ? 0 : tensor.values().weight_decay());
  const Floats rate = Constant(tensor.learning_rate);
  float* const weights = tensor.weights;
  const float* const gradient = tensor.gradient;
  ForEachVector(begin, end, [=](std::size_t index, std::size_t count) HWY_ATTR {
    const Cursor at{index, count};
    const Floats w = at.Load(weights);
    const Floats x = direction(hn::MulAdd(gradient_decay, w, at.Load(gradient)), at);
    at.Store(hn::NegMulAdd(rate, hn::MulAdd(step_decay, w, x), w), weights);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
