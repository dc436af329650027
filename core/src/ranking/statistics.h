#ifndef SALTUS_CORE_SRC_RANKING_STATISTICS_H_
#define SALTUS_CORE_SRC_RANKING_STATISTICS_H_

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "base/src/portable_math.h"
#include "saltus/report.h"

namespace saltus::internal {

// These overflow for no finite values, and give NaN if there are none or one is not finite.
// Rounding never takes the mean outside the values, so values that meet a bound have a mean that
// does.
inline double Mean(std::span<const double> values) {
  if (values.empty()) return kNoValue;
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  double mean = sum / count;
  if (!std::isfinite(sum)) {
    double half = 0;
    for (const double value : values) half += value / (2 * count);
    if (!std::isfinite(half)) return kNoValue;
    mean = 2 * half;
  }
  const auto [lowest, highest] = std::ranges::minmax(values);
  return std::clamp(mean, lowest, highest);
}

inline double StandardDeviation(std::span<const double> values) {
  const double mean = Mean(values);
  if (std::isnan(mean)) return kNoValue;
  const double scale = 0.5 / std::sqrt(static_cast<double>(values.size()));
  double half = 0;
  for (const double value : values) half = Hypotenuse(half, value * scale - mean * scale);
  return 2 * half;
}

// Of at least one value.
inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2] / 2 + values[values.size() / 2] / 2;
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_STATISTICS_H_
