// A hidden layer's activation. Highway includes this file once for each target.
#if defined(SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_INL_H_
#undef SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_INL_H_
#else
#define SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_INL_H_
#endif

#include <hwy/highway.h>

#include "base/src/simd-inl.h"
#include "core/src/products/activation.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

//  Division is exact on every target, unlike a reciprocal.
HWY_INLINE Floats Tanh(Floats value) {
  const Floats x = hn::Max(hn::Min(value, Splat(kTanhLimit)), Splat(-kTanhLimit));
  const Floats square = hn::Mul(x, x);
  const auto& p = kTanhNumerator;
  const auto& q = kTanhDenominator;
  return hn::Div(hn::Mul(x, Polynomial(square, p[0], p[1], p[2], p[3])),
                 Polynomial(square, q[0], q[1], q[2], q[3], q[4]));
}

HWY_INLINE Floats Activate(Activation activation, Floats sum) {
  if (activation == Activation::kTanh) return Tanh(sum);
  return activation == Activation::kRelu ? hn::IfThenElseZero(hn::Gt(sum, Splat(0)), sum) : sum;
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
