#ifndef SALTUS_BASE_SRC_PORTABLE_MATH_H_
#define SALTUS_BASE_SRC_PORTABLE_MATH_H_

#include <cstdint>

// C libraries differ in the last bit of these functions. These use only exactly rounded
// operations, so every machine gets the same result, good to about 1e-14.
namespace saltus::internal {

// For an exponent of at least 0.
double IntegerPower(double base, std::int64_t exponent);

// For a base above 0, and an exponent of at least 0.
double Power(double base, double exponent);

// The natural logarithm of a finite number above 0.
double Log(double x);

// e^x, for x of magnitude at most 700.
double Exp(double x);

// The root of x² + y², for finite numbers. No intermediate value overflows.
double Hypotenuse(double x, double y);

// cos(pi x), for x from 0 to 1.
double CosineOfHalfTurns(double x);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_PORTABLE_MATH_H_
