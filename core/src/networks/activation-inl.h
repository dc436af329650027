// A hidden layer's activation. Highway includes this file once for each target.
#if defined(SALTUS_CORE_SRC_NETWORKS_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_CORE_SRC_NETWORKS_ACTIVATION_INL_H_
#undef SALTUS_CORE_SRC_NETWORKS_ACTIVATION_INL_H_
#else
#define SALTUS_CORE_SRC_NETWORKS_ACTIVATION_INL_H_
#endif

#include <hwy/highway.h>

#include "base/src/simd-inl.h"
#include "core/src/networks/network.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// A minimax rational fit, good to 5e-7. Division is exact on every target, unlike a reciprocal.
HWY_INLINE Floats Tanh(Floats value) {
  const Floats x = hn::Max(hn::Min(value, Splat(7.6F)), Splat(-7.6F));
  const Floats square = hn::Mul(x, x);
  return hn::Div(
      hn::Mul(x, Polynomial(square, 1.0F, 0.129595578F, 0.00298776454F, 1.18357484e-05F)),
      Polynomial(square, 1.0F, 0.462928206F, 0.0239649005F, 0.000243918272F, 2.59180041e-07F));
}

HWY_INLINE Floats Activate(Activation activation, Floats sum) {
  if (activation == Activation::kTanh) return Tanh(sum);
  return activation == Activation::kRelu ? hn::IfThenElseZero(hn::Gt(sum, Splat(0)), sum) : sum;
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
