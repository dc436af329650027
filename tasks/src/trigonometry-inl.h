// Sine and cosine with the same bits on every target with FMA. Included once for each target.
#if defined(SALTUS_TASKS_SRC_TRIGONOMETRY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_TASKS_SRC_TRIGONOMETRY_INL_H_
#undef SALTUS_TASKS_SRC_TRIGONOMETRY_INL_H_
#else
#define SALTUS_TASKS_SRC_TRIGONOMETRY_INL_H_
#endif

#include <cstdint>
#include <numbers>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

struct SineCosine {
  Floats sine;
  Floats cosine;
};

// Minimax fits for |x| <= pi / 2, good to rounding.
HWY_INLINE SineCosine SinCosNearZero(Floats x) {
  const Floats square = hn::Mul(x, x);
  return {
      hn::MulAdd(
          hn::Mul(x, square),
          Polynomial(square, -0.166666597F, 0.00833306462F, -0.000198094669F, 2.60546221e-06F), x),
      Polynomial(square, 1.0F, -0.5F, 0.0416666418F, -0.00138884003F, 2.4761719e-05F,
                 -2.60740336e-07F)};
}

// x - half_turns * pi, with pi in two parts so that its rounding does not show.
HWY_INLINE Floats LessHalfTurns(Floats x, Floats half_turns) {
  constexpr float kHigh = std::numbers::pi_v<float>;
  constexpr auto kLow = static_cast<float>(std::numbers::pi - kHigh);
  return hn::NegMulAdd(half_turns, Splat(kLow), hn::NegMulAdd(half_turns, Splat(kHigh), x));
}

// The same angle, between -pi and pi.
HWY_INLINE Floats WrapAngle(Floats x) {
  const Floats turns = hn::Round(hn::Mul(x, Splat(std::numbers::inv_pi_v<float> / 2)));
  return LessHalfTurns(x, hn::Add(turns, turns));
}

// For angles of up to a few thousand turns.
HWY_INLINE SineCosine SinCos(Floats x) {
  const Floats half_turns = hn::Round(hn::Mul(x, Splat(std::numbers::inv_pi_v<float>)));
  const Floats sign = hn::BitCast(
      kFloats, hn::ShiftLeft<31>(hn::ConvertTo(hn::RebindToSigned<FloatTag>(), half_turns)));
  const SineCosine near = SinCosNearZero(LessHalfTurns(x, half_turns));
  return {hn::Xor(near.sine, sign), hn::Xor(near.cosine, sign)};
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
