#ifndef SALTUS_CORE_SRC_RANKING_STATISTICS_H_
#define SALTUS_CORE_SRC_RANKING_STATISTICS_H_

#include <span>

namespace saltus::internal {

// These overflow for no finite values, and give NaN if there are none or one is not finite.
double Mean(std::span<const double> values);
double StandardDeviation(std::span<const double> values);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_STATISTICS_H_
