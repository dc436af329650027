#ifndef SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_
#define SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_

#include <span>
#include <vector>

#include "core/src/strategies/strategy.h"

// Each turns fitness, where higher is better and NaN is a failure, into weights that sum to zero.
// At least one fitness is finite. Equal fitness gets equal weight, so a flat generation gets zeros.
namespace saltus::internal {

// The scratch memory that a strategy takes to shape one result.
inline constexpr double kShapingBytes = 56;

// rank / (N - 1) - 1/2. Ties share their mean rank, and failures tie for last.
void CenterRanks(std::span<const double> fitness, std::span<double> weights);

// Fitness less its mean. A failure takes the worst finite value.
void CenterValues(std::span<const double> fitness, std::span<double> weights);

// The same, over its standard deviation.
void ZScores(std::span<const double> fitness, std::span<double> weights);

// One of those three.
void Shape(pb::OpenEsConfig::Shaping shaping, std::span<const double> fitness,
           std::span<double> weights);

// max(0, ln(N / 2 + 1) - ln k) for the kth best, scaled to sum to 1, less 1 / N. Ties share their
// mean.
void RankUtilities(std::span<const double> fitness, std::span<double> weights);

// The results' fitness, with the worst finite one in place of each failure.
std::vector<double> FailuresAsWorst(std::span<const Scored> results);

struct Pair {
  std::int64_t draw;
  double plus;
  double minus;
};

// The values of the mirrored pairs whose halves are both among the results.
std::vector<Pair> WholePairs(std::span<const Scored> results, std::span<const double> values);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SHAPING_H_
