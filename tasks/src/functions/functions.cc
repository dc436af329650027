#include "tasks/src/functions/functions.h"

#include <numbers>

#include "base/src/portable_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/functions/functions.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

namespace {

template <class Real>
double SphereOf(std::span<const Real> x) {
  return OrderedSum(x.size(), [=](std::size_t i, std::size_t count, Doubles sum) HWY_ATTR {
    const Doubles value = LoadWidened(&x[i], count);
    return hn::MulAdd(value, value, sum);
  });
}

template <class Real>
double EllipsoidOf(std::span<const Real> x, const double* scales) {
  return OrderedSum(x.size(), [=](std::size_t i, std::size_t count, Doubles sum) HWY_ATTR {
    const Doubles value = LoadWidened(&x[i], count);
    return hn::MulAdd(hn::Mul(value, value), LoadFirst(kDoubles, scales + i, count), sum);
  });
}

template <class Real>
double RosenbrockOf(std::span<const Real> x) {
  if (x.size() == 1) return (1.0 - x[0]) * (1.0 - x[0]);
  return OrderedSum(x.size() - 1, [=](std::size_t i, std::size_t count, Doubles sum) HWY_ATTR {
    const Doubles value = LoadWidened(&x[i], count);
    const Doubles valley = hn::NegMulAdd(value, value, LoadWidened(&x[i + 1], count));
    const Doubles gap =
        hn::IfThenElseZero(hn::FirstN(kDoubles, count), hn::Sub(hn::Set(kDoubles, 1), value));
    return hn::Add(sum,
                   hn::MulAdd(hn::Mul(valley, valley), hn::Set(kDoubles, 100), hn::Mul(gap, gap)));
  });
}

// 10 (1 - cos(2 pi x)) is 20 sin(pi x)^2, which keeps its precision near the minimum.
template <class Real>
double RastriginOf(std::span<const Real> x) {
  return OrderedSum(x.size(), [=](std::size_t i, std::size_t count, Doubles sum) HWY_ATTR {
    const Doubles value = LoadWidened(&x[i], count);
    const Doubles angle =
        hn::Mul(hn::Sub(value, hn::Round(value)), hn::Set(kDoubles, std::numbers::pi));
    const Doubles square = hn::Mul(angle, angle);
    // Taylor's series to the 19th power, nested, is good to 3e-16 up to pi / 2.
    Doubles ratio = hn::Set(kDoubles, 1);
    HWY_UNROLL(9)
    for (int n = 18; n > 0; n -= 2) {
      ratio = hn::NegMulAdd(hn::Mul(square, hn::Set(kDoubles, 1.0 / (n * (n + 1)))), ratio,
                            hn::Set(kDoubles, 1));
    }
    const Doubles sine = hn::Mul(angle, ratio);
    return hn::Add(sum,
                   hn::MulAdd(hn::Mul(sine, sine), hn::Set(kDoubles, 20), hn::Mul(value, value)));
  });
}

}  // namespace

double SphereKernel(const ConstValues& x) {
  return x.index() == 0 ? SphereOf(std::get<0>(x)) : SphereOf(std::get<1>(x));
}

double EllipsoidKernel(const ConstValues& x, const double* scales) {
  return x.index() == 0 ? EllipsoidOf(std::get<0>(x), scales) : EllipsoidOf(std::get<1>(x), scales);
}

double RosenbrockKernel(const ConstValues& x) {
  return x.index() == 0 ? RosenbrockOf(std::get<0>(x)) : RosenbrockOf(std::get<1>(x));
}

double RastriginKernel(const ConstValues& x) {
  return x.index() == 0 ? RastriginOf(std::get<0>(x)) : RastriginOf(std::get<1>(x));
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(SphereKernel);
HWY_EXPORT(EllipsoidKernel);
HWY_EXPORT(RosenbrockKernel);
HWY_EXPORT(RastriginKernel);

}  // namespace

double Sphere(ConstValues x) { return HWY_DYNAMIC_DISPATCH(SphereKernel)(x); }

double Rosenbrock(ConstValues x) { return HWY_DYNAMIC_DISPATCH(RosenbrockKernel)(x); }

double Rastrigin(ConstValues x) { return HWY_DYNAMIC_DISPATCH(RastriginKernel)(x); }

Ellipsoid::Ellipsoid(std::size_t dimension) : scales_(dimension, 1) {
  for (std::size_t i = 1; i < dimension; ++i) {
    scales_[i] = Power(1e6, static_cast<double>(i) / static_cast<double>(dimension - 1));
  }
}

double Ellipsoid::operator()(ConstValues x) const {
  return HWY_DYNAMIC_DISPATCH(EllipsoidKernel)(x, scales_.data());
}

}  // namespace saltus::internal
#endif
