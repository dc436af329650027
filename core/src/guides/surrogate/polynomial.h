#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_POLYNOMIAL_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_POLYNOMIAL_H_

#include <span>

namespace saltus::internal {

// The factors of the terms in one point's covariances with other points.
struct TermFactors {
  double linear;
  double cubic;
  double diagonal;
  double round;
};

// Turns each dot product t into linear (1 + t) + t^2 + cubic t^3 + diagonal squares + round
// lengths. The size is a multiple of kPanel.
void ApplyPolynomial(const TermFactors& factors, const double* squares, const double* lengths,
                     std::span<double> products);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_POLYNOMIAL_H_
