#ifndef SALTUS_BASE_SRC_VECTOR_MATH_H_
#define SALTUS_BASE_SRC_VECTOR_MATH_H_

#include <span>

namespace saltus::internal {

// Whether every value is a number of magnitude at most `limit`.
bool AllWithin(std::span<const float> values, float limit);

// The sum of the squares, in double, in an order that no SIMD target changes.
double SumOfSquares(std::span<const float> values);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_VECTOR_MATH_H_
