#ifndef SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
#define SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A gradient strategy with one sigma for all parameters, which only a schedule changes.
class Isotropic : public Strategy {
 public:
  Isotropic(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);
  static std::unique_ptr<Distribution> LoadDistribution(const pb::Config& config,
                                                        const Space& space,
                                                        CheckpointReader& checkpoint);

  void Sample(Ticket first, std::span<const Values> candidates) const final {
    perturbation_.Sample(descent_.MeanAt(first.generation), {}, first, candidates);
  }
  void Factor(Ticket ticket, std::span<float> factors) const final {
    perturbation_.Factor(descent_.MeanAt(ticket.generation), ticket, factors);
  }
  ConstValues MeanAt(std::int64_t generation) const final { return descent_.MeanAt(generation); }
  double SigmaAt(std::int64_t generation) const final { return perturbation_.SigmaAt(generation); }
  std::size_t population() const final { return perturbation_.population(); }
  void Save(CheckpointWriter& checkpoint) const final { descent_.Save(checkpoint); }
  void Load(CheckpointReader& checkpoint, std::int64_t generation) final {
    descent_.Load(checkpoint, generation);
  }

 protected:
  // Both end the generation: along the gradient of so many draws, or where it was.
  Ending Move(std::int64_t generation, std::size_t draws, Descent::FormGradient form);
  Ending Stay(std::int64_t generation);

  const Perturbation& perturbation() const { return perturbation_; }
  const Descent& descent() const { return descent_; }

 private:
  Ending JudgeSigma(std::int64_t generation) const;

  Perturbation perturbation_;
  Descent descent_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
