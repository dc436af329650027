#include "base/src/portable_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace saltus::internal {

double IntegerPower(double base, std::int64_t exponent) {
  double power = 1;
  for (; exponent > 0; exponent /= 2) {
    power *= std::array{1.0, base}[exponent % 2];  // A branch here could not be predicted.
    base *= base;
  }
  return power;
}

// Each binary digit of the fraction stands for one more square root.
double Power(double base, double exponent) {
  const double whole = std::floor(exponent);
  double power = IntegerPower(base, static_cast<std::int64_t>(whole));
  for (double fraction = exponent - whole; fraction > 0 && base != 1;) {
    const double root = std::sqrt(base);
    if (root == base) break;
    base = root;
    fraction *= 2;
    if (fraction < 1) continue;
    power *= base;
    fraction -= 1;
  }
  return power;
}

// ln m = 2 artanh((m - 1) / (m + 1)), by its series.
double Log(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int n = 19; n > 0; n -= 2) series = series * (ratio * ratio) + 1.0 / n;
  return exponent * std::numbers::ln2 + 2 * ratio * series;
}

// 2^k e^r, with Taylor's series for r. ln 2 is in two parts, of which k times the first is exact.
double Exp(double x) {
  const double k = std::floor(x * std::numbers::log2e + 0.5);
  const double r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33;
  double series = 1;
#pragma GCC unroll 13
  for (int n = 13; n > 0; --n) series = 1 + series * (r * (1.0 / n));
  return series * std::bit_cast<double>((static_cast<std::int64_t>(k) + 1023) << 52);
}

// Taylor's series of the sine of the complement.
// With the correction of Borges (arXiv 1904.09481) that needs no fused multiply-add.
double Hypotenuse(double x, double y) {
  int exponent = 0;
  const double a = std::frexp(std::max(std::abs(x), std::abs(y)), &exponent);
  const double b = std::ldexp(std::min(std::abs(x), std::abs(y)), -exponent);
  if (b <= a * 0x1p-54) return std::ldexp(a, exponent);
  const double root = std::sqrt(a * a + b * b);
  const bool alike = root <= 2 * b;
  const double d = root - (alike ? b : a);
  const double excess = alike ? a * (2 * d - a) + (d - 2 * (a - b)) * d
                              : 2 * d * (a - 2 * b) + ((4 * d - b) * b + d * d);
  return std::ldexp(root - excess / (2 * root), exponent);
}

double CosineOfHalfTurns(double x) {
  const double angle = (0.5 - x) * std::numbers::pi;
  double ratio = 1;
  for (int n = 22; n > 0; n -= 2) ratio = 1 - ratio * angle * angle / (n * (n + 1));
  return std::clamp(angle * ratio, -1.0, 1.0);
}

}  // namespace saltus::internal
