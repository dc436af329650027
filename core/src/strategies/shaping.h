#ifndef SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_
#define SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_

#include <span>

// Each turns fitness, where higher is better and NaN is a failure, into weights that sum to zero.
// At least one fitness is finite. Equal fitness gets equal weight, so a flat generation gets zeros.
namespace saltus::internal {

// rank / (N - 1) - 1/2. Ties share their mean rank, and failures tie for last.
void CenterRanks(std::span<const double> fitness, std::span<double> weights);

// Fitness less its mean. A failure takes the worst finite value.
void CenterValues(std::span<const double> fitness, std::span<double> weights);

// The same, over its standard deviation.
void ZScores(std::span<const double> fitness, std::span<double> weights);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_
