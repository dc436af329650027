#ifndef SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
#define SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A gradient strategy with one sigma for all parameters, which only a schedule changes.
class Isotropic : public Strategy {
 public:
  Isotropic(const Settings& settings, const Layout& layout, ConstValues start, Team& team);

  void Sample(Ticket first, std::span<const Values> candidates) const final {
    perturbation_.Sample(MeanAt(first.generation), {}, first, candidates);
  }
  void Factor(Ticket ticket, std::span<float> factors) const final {
    perturbation_.Factor(MeanAt(ticket.generation), ticket, factors);
  }
  std::span<const float> MeanAt(std::int64_t generation) const final {
    return descent_.MeanAt(generation);
  }
  double SigmaAt(std::int64_t generation) const final { return perturbation_.SigmaAt(generation); }
  void Save(ArchiveWriter& archive) const final { descent_.Save(archive); }
  void Load(ArchiveReader& archive, std::int64_t generation) final {
    descent_.Load(archive, generation);
  }

 protected:
  // Both end the generation: along the gradient of so many draws, or where it was.
  StopReason Move(std::int64_t generation, std::size_t draws, Descent::FormGradient form);
  StopReason Stay(std::int64_t generation);

  const Perturbation& perturbation() const { return perturbation_; }

 private:
  StopReason JudgeSigma(std::int64_t generation) const;

  Perturbation perturbation_;
  Descent descent_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
