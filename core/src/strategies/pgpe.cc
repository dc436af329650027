#include <algorithm>

#include "core/src/strategies/separable.h"
#include "core/src/strategies/shaping.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus::internal {
namespace {

// Parameter-exploring policy gradients with symmetric sampling (Sehnke et al. 2010). Over M pairs,
// u = (f+ - f-) / 2M and v = ((f+ + f-) / 2 - b) / M, where the baseline b is the pairs' mean.
class Pgpe final : public Separable {
 public:
  Pgpe(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Separable(settings, space, start, team), config_(settings.message.pgpe()) {}

 private:
  std::vector<Weights> Weigh(std::span<const Scored> results) const override {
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

  void ToFactors(std::span<float> sums) const override {
    const auto rate = static_cast<float>(config_.sigma_learning_rate());
    const auto most = static_cast<float>(config_.max_sigma_change());
    for (float& sum : sums) sum = 1 + std::clamp(rate * sum, -most, most);
  }

  pb::PgpeConfig config_;
};

}  // namespace

extern const StrategyKind kPgpe = {MakeStrategy<Pgpe>, Pgpe::Bytes, Pgpe::LoadDistribution};

}  // namespace saltus::internal
