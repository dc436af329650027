#include <algorithm>
#include <vector>

#include "core/src/strategies/isotropic.h"
#include "core/src/strategies/shaping.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus::internal {
namespace {

// Augmented random search (Mania et al. 2018). Of the mirrored pairs it keeps the b with the
// largest max(r+, r-). The optimizer gets -sum((r+ - r-) z) / (b s), where s is the standard
// deviation of the 2b kept returns.
class Ars final : public Isotropic {
 public:
  Ars(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Isotropic(settings, space, start, team), kept_(settings.message.ars().kept()) {}

  Ending Update(std::int64_t generation, std::span<const Scored> results) override {
    std::vector<Pair> pairs = WholePairs(results, FailuresAsWorst(results));
    // Of equally good pairs, the lower is kept.
    std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) {
      return std::max(a.plus, a.minus) > std::max(b.plus, b.minus);
    });
    pairs.resize(std::min(pairs.size(), kept_));
    if (pairs.empty()) return Stay(generation);

    std::vector<double> returns;
    for (const Pair& pair : pairs) returns.insert(returns.end(), {pair.plus, pair.minus});
    std::vector<double> scores(returns.size());
    ZScores(returns, scores);
    std::vector<float> weights(results.back().ticket.member / 2 + 1);
    for (std::size_t i = 0; i < pairs.size(); ++i)
      weights[pairs[i].draw] = static_cast<float>((scores[2 * i + 1] - scores[2 * i]) /
                                                  static_cast<double>(pairs.size()));
    return Move(generation, pairs.size(), [&](std::size_t begin, std::span<float> gradient) {
      std::fill(gradient.begin(), gradient.end(), 0.0F);
      perturbation().AddWeighted(generation, begin, weights, gradient);
    });
  }

 private:
  std::size_t kept_;
};

}  // namespace

extern const StrategyKind kArs = {MakeStrategy<Ars>, Ars::Bytes, Ars::LoadDistribution};

}  // namespace saltus::internal
