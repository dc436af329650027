#ifndef SALTUS_CORE_SRC_STRATEGIES_PGPE_H_
#define SALTUS_CORE_SRC_STRATEGIES_PGPE_H_

#include "core/src/strategies/separable.h"

namespace saltus::internal {

// Parameter-exploring policy gradients with symmetric sampling (Sehnke et al. 2010). Over M pairs,
// u = (f+ - f-) / 2M and v = ((f+ + f-) / 2 - b) / M, where the baseline b is the pairs' mean.
class Pgpe final : public Separable {
 public:
  Pgpe(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Separable(settings, space, start, team), config_(settings.message.pgpe()) {}

 private:
  std::vector<Weights> Weigh(std::span<const Scored> results) const override;
  void ToFactors(std::span<float> sums) const override;

  pb::PgpeConfig config_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PGPE_H_
