#ifndef SALTUS_CORE_SRC_STRATEGIES_ARS_H_
#define SALTUS_CORE_SRC_STRATEGIES_ARS_H_

#include <vector>

#include "core/src/strategies/isotropic.h"

namespace saltus::internal {

// Augmented random search (Mania et al. 2018). Of the mirrored pairs it keeps the b with the
// largest max(r+, r-). The optimizer gets -sum((r+ - r-) z) / (b s), where s is the standard
// deviation of the 2b kept returns.
class Ars final : public Isotropic {
 public:
  Ars(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Isotropic(settings, space, start, team), kept_(settings.message.ars().kept()) {}

  Ending Update(std::int64_t generation, std::span<const Scored> results) override;

 private:
  std::size_t kept_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_ARS_H_
