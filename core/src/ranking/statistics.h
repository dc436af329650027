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
inline double Mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (std::isfinite(sum)) return values.empty() ? kNoValue : sum / count;
  double half = 0;
  for (const double value : values) half += value / (2 * count);
  if (!std::isfinite(half)) return kNoValue;
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return std::clamp(2 * half, *lowest, *highest);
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
