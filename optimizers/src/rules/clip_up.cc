// ClipUp (Toklu et al. 2020): v <- momentum v + rate h / |h|, shortened to at most max_speed, and
// w <- w - v. Both norms are over all tensors of the step, and each takes a pass.

#include <cmath>

#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/clip_up.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// The velocity before it is shortened.
class ClipUpVelocity {
 public:
  ClipUpVelocity(const TensorStep& tensor, double gradient_norm)
      : velocity_(tensor),
        // A frozen tensor stops at once.
        momentum_(Constant(tensor.learning_rate == 0 ? 0 : tensor.values().clip_up().momentum())),
        rate_(Constant(tensor.learning_rate)),
        // Applied twice, since the reciprocal of a tiny norm is no float.
        root_(Constant(gradient_norm > 0 ? 1 / std::sqrt(gradient_norm) : 0)) {}

  HWY_INLINE Floats Next(Floats h, Cursor at) const {
    const Floats push = hn::Mul(hn::Mul(hn::Mul(h, root_), root_), rate_);
    return velocity_.exists() ? hn::MulAdd(momentum_, velocity_.Load(at), push) : push;
  }
  HWY_INLINE void Store(Floats v, Cursor at) const {
    if (velocity_.exists()) velocity_.Store(v, at);
  }

 private:
  Velocity velocity_;
  Floats momentum_;
  Floats rate_;
  Floats root_;
};

double GradientNormKernel(const TensorStep& tensor, std::size_t begin, std::size_t end) {
  const Terms terms(tensor);
  const bool needs_weights = tensor.values().decay_mode() == pb::OptimizerConfig::L2;
  return SquaredNorm(begin, end, [=](Cursor at) HWY_ATTR {
    return terms.Gradient(needs_weights ? terms.Weights(at) : Splat(0), at);
  });
}

double SpeedKernel(const TensorStep& tensor, std::size_t begin, std::size_t end,
                   double gradient_norm) {
  const Terms terms(tensor);
  const bool needs_weights = tensor.values().decay_mode() == pb::OptimizerConfig::L2;
  const ClipUpVelocity velocity(tensor, gradient_norm);
  return SquaredNorm(begin, end, [=](Cursor at) HWY_ATTR {
    return velocity.Next(terms.Gradient(needs_weights ? terms.Weights(at) : Splat(0), at), at);
  });
}

void ClipUpKernel(const TensorStep& tensor, std::size_t begin, std::size_t end,
                  double gradient_norm, double speed) {
  const double limit = tensor.values().clip_up().max_speed();
  const Floats shortening = Constant(speed > limit ? limit / speed : 1);
  const Floats rate = Constant(tensor.learning_rate);
  const Terms terms(tensor);
  const ClipUpVelocity velocity(tensor, gradient_norm);
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    const Floats w = terms.Weights(at);
    const Floats v = hn::Mul(velocity.Next(terms.Gradient(w, at), at), shortening);
    velocity.Store(v, at);
    terms.Store(hn::Sub(w, hn::MulAdd(rate, terms.WithDecay(Splat(0), w), v)), at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(GradientNormKernel);
HWY_EXPORT(SpeedKernel);
HWY_EXPORT(ClipUpKernel);

template <class Kernel, class... More>
double JointNorm(const Passes& passes, Kernel kernel, More... more) {
  passes.Sum([&](const TensorStep& tensor, std::size_t begin, std::size_t end) {
    return Sums{kernel(tensor, begin, end, more...), 0};
  });
  double sum = 0;
  for (const TensorStep& tensor : passes.tensors()) sum += tensor.sums[0];
  return std::sqrt(sum);
}

class ClipUp final : public Rule {
  std::vector<Slot> Slots(const pb::OptimizerConfig& values) const override {
    return {VelocitySlot(values, values.clip_up().momentum() != 0)};
  }
  void Apply(Passes& passes) override {
    const double gradient_norm = JointNorm(passes, SALTUS_DISPATCHER(GradientNormKernel));
    const double speed = JointNorm(passes, SALTUS_DISPATCHER(SpeedKernel), gradient_norm);
    passes.ForEachRange([&](const TensorStep& tensor, std::size_t begin, std::size_t end) {
      HWY_DYNAMIC_DISPATCH(ClipUpKernel)(tensor, begin, end, gradient_norm, speed);
    });
  }
};

}  // namespace

std::unique_ptr<Rule> MakeClipUp() { return std::make_unique<ClipUp>(); }

}  // namespace saltus::internal
#endif
