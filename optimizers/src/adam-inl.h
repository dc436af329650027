// The moments that Adam and LAMB share. Included once for each target.
#if defined(SALTUS_OPTIMIZERS_SRC_ADAM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_OPTIMIZERS_SRC_ADAM_INL_H_
#undef SALTUS_OPTIMIZERS_SRC_ADAM_INL_H_
#else
#define SALTUS_OPTIMIZERS_SRC_ADAM_INL_H_
#endif

#include <cmath>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// m and s average h and h^2. The direction is m / (sqrt(s) + epsilon), after both are corrected
// for their start at zero.
class AdamMoments {
 public:
  template <class RuleConfig>
  AdamMoments(const TensorStep& tensor, const RuleConfig& config)
      : means_(tensor),
        squares_(tensor.slot(1)),
        first_(config.beta1()),
        second_(config.beta2()),
        mean_scale_(
            Constant(config.bias_correction() ? 1 / BiasCorrection(config.beta1(), tensor) : 1)),
        root_scale_(Constant(
            config.bias_correction() ? 1 / std::sqrt(BiasCorrection(config.beta2(), tensor)) : 1)),
        epsilon_(Constant(config.epsilon())) {}

  // Takes in h, and returns the direction.
  HWY_INLINE Floats Advance(Floats h, Cursor at) const {
    const Floats m = first_.Next(means_.Load(at), h);
    const Floats s = second_.Next(at.Load(squares_), hn::Mul(h, h));
    means_.Store(m, at);
    at.Store(s, squares_);
    return Direction(m, s);
  }

  // The direction of the moments as they stand.
  HWY_INLINE Floats Stored(Cursor at) const {
    return Direction(means_.Load(at), at.Load(squares_));
  }

 private:
  HWY_INLINE Floats Direction(Floats m, Floats s) const {
    return hn::Div(hn::Mul(m, mean_scale_), hn::MulAdd(hn::Sqrt(s), root_scale_, epsilon_));
  }

  Velocity means_;
  float* squares_;
  MovingAverage first_;
  MovingAverage second_;
  Floats mean_scale_;
  Floats root_scale_;
  Floats epsilon_;
};

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
