#ifndef SALTUS_CORE_SRC_STRATEGIES_SNES_H_
#define SALTUS_CORE_SRC_STRATEGIES_SNES_H_

#include "core/src/strategies/separable.h"

namespace saltus::internal {

// Separable natural evolution strategies (Schaul et al. 2011). Both weights are the utility of the
// member's rank, and log sigma moves by half its learning rate times their sum.
class Snes final : public Separable {
 public:
  Snes(const Settings& settings, const Space& space, ConstValues start, Team& team);

 private:
  std::vector<Weights> Weigh(std::span<const Scored> results) const override;
  void ToFactors(std::span<float> sums) const override;

  double sigma_rate_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SNES_H_
