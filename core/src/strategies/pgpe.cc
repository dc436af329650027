#include "core/src/strategies/pgpe.h"

#include <algorithm>

#include "core/src/strategies/shaping.h"

namespace saltus::internal {

std::vector<Separable::Weights> Pgpe::Weigh(std::span<const Scored> results) const {
  std::vector<double> fitness;
  for (const Scored& result : results) fitness.push_back(result.fitness);
  std::vector<double> shaped(results.size());
  Shape(config_.shaping(), fitness, shaped);
  const std::vector<Pair> pairs = WholePairs(results, shaped);
  const auto count = static_cast<double>(pairs.size());
  double baseline = 0;
  for (const Pair& pair : pairs) baseline += (pair.plus + pair.minus) / (2 * count);
  std::vector<Weights> weights;
  weights.reserve(pairs.size());
  for (const Pair& pair : pairs)
    weights.push_back({pair.draw, (pair.plus - pair.minus) / (2 * count),
                       ((pair.plus + pair.minus) / 2 - baseline) / count});
  return weights;
}

void Pgpe::ToFactors(std::span<float> sums) const {
  const auto rate = static_cast<float>(config_.sigma_learning_rate());
  const auto most = static_cast<float>(config_.max_sigma_change());
  for (float& sum : sums) sum = 1 + std::clamp(rate * sum, -most, most);
}

}  // namespace saltus::internal
