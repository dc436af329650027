#include "core/src/guides/surrogate/polynomial.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/src/guides/surrogate/polynomial.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void ApplyPolynomialKernel(const TermFactors& factors, const double* squares, const double* lengths,
                           std::span<double> products) {
  const Doubles one = hn::Set(kDoubles, 1);
  const Doubles linear = hn::Set(kDoubles, factors.linear);
  const Doubles cubic = hn::Set(kDoubles, factors.cubic);
  const Doubles diagonal = hn::Set(kDoubles, factors.diagonal);
  const Doubles round = hn::Set(kDoubles, factors.round);
  for (std::size_t i = 0; i < products.size(); i += kDoubleLanes) {
    const Doubles t = hn::LoadU(kDoubles, &products[i]);
    Doubles sum = hn::Add(one, hn::Mul(t, cubic));
    sum = hn::Add(linear, hn::Mul(t, sum));
    sum = hn::Add(linear, hn::Mul(t, sum));
    sum = hn::Add(sum, hn::Mul(diagonal, hn::LoadU(kDoubles, squares + i)));
    sum = hn::Add(sum, hn::Mul(round, hn::LoadU(kDoubles, lengths + i)));
    hn::StoreU(sum, kDoubles, &products[i]);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(ApplyPolynomialKernel);

void ApplyPolynomial(const TermFactors& factors, const double* squares, const double* lengths,
                     std::span<double> products) {
  HWY_DYNAMIC_DISPATCH(ApplyPolynomialKernel)(factors, squares, lengths, products);
}

}  // namespace saltus::internal
#endif
