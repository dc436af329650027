#include <algorithm>
#include <cmath>

#include "base/src/portable_math.h"
#include "core/src/strategies/separable.h"
#include "core/src/strategies/shaping.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus::internal {
namespace {

// Separable natural evolution strategies (Schaul et al. 2011). Both weights are the utility of the
// member's rank, and log sigma moves by half its learning rate times their sum.
class Snes final : public Separable {
 public:
  Snes(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Separable(settings, space, start, team) {
    const pb::SnesConfig& config = settings.message.snes();
    const auto dimension = static_cast<double>(space.searched().size());
    sigma_rate_ = config.has_sigma_learning_rate()
                      ? config.sigma_learning_rate()
                      : (3 + Log(dimension)) / (5 * std::sqrt(dimension));
  }

 private:
  std::vector<Weights> Weigh(std::span<const Scored> results) const override {
    std::vector<double> fitness;
    for (const Scored& result : results) fitness.push_back(result.fitness);
    std::vector<double> utilities(results.size());
    RankUtilities(fitness, utilities);
    std::vector<Weights> weights;
    weights.reserve(results.size());
    for (std::size_t i = 0; i < results.size(); ++i)
      weights.push_back({results[i].ticket.member, utilities[i], utilities[i]});
    return weights;
  }

  // e^x as (e^(x/64))^64, from exactly rounded operations and in a loop that vectorises.
  void ToFactors(std::span<float> sums) const override {
    for (float& sum : sums) {
      const double x = std::clamp(sigma_rate_ / 2 * sum, -16.0, 16.0) / 64;
      double power =
          1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x / 720)))));
      for (int i = 0; i < 6; ++i) power *= power;
      sum = static_cast<float>(power);
    }
  }

  double sigma_rate_;
};

}  // namespace

extern const StrategyKind kSnes = {MakeStrategy<Snes>, Snes::Bytes, Snes::LoadDistribution};

}  // namespace saltus::internal
