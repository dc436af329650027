#ifndef SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
#define SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/saved_gaussian.h"
#include "core/src/strategies/shaping.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A gradient strategy with one sigma for all parameters, which only a schedule or a retreat
// changes.
class Isotropic : public Strategy {
 public:
  Isotropic(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : perturbation_(settings.message, space),
        descent_(settings, space.searched(), start, SamplingOf(settings.message).max_staleness,
                 team, space.held_tensors()) {}

  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population) {
    const std::int64_t history = SamplingOf(settings.message).max_staleness;
    return Descent::Bytes(settings, layout, history) +
           kShapingBytes * static_cast<double>(population * (1 + history));
  }

  static std::unique_ptr<Distribution> LoadDistribution(const pb::Config& config,
                                                        const Space& space,
                                                        CheckpointReader& checkpoint) {
    return std::make_unique<SavedGaussian>(config, space, AlignedArray<float>(), checkpoint);
  }

  void Sample(Ticket first, std::span<const Values> candidates) const final {
    perturbation_.Sample(descent_.MeanAt(first.generation), {}, first, candidates);
  }
  void Factor(Ticket ticket, std::span<const float> mean, std::span<float> factors) const final {
    perturbation_.Factor(mean, ticket, factors);
  }
  bool packs() const final { return true; }
  std::string Pack() const final { return perturbation_.Pack(descent_.mean(), {}); }
  ConstValues MeanAt(std::int64_t generation) const final { return descent_.MeanAt(generation); }
  double SigmaAt(std::int64_t generation) const final { return perturbation_.SigmaAt(generation); }
  std::size_t population() const final { return perturbation_.population(); }
  void Retreat(std::span<const double> best, double factor) final {
    perturbation_.Narrow(factor);
    descent_.StartAfresh(best);
  }
  void Recover() final {
    constexpr double kWidening = 1.1;
    perturbation_.Narrow(kWidening);
  }
  void Save(CheckpointWriter& checkpoint) const final {
    perturbation_.Save(checkpoint);
    descent_.Save(checkpoint);
  }
  void Load(CheckpointReader& checkpoint, std::int64_t generation) final {
    perturbation_.Load(checkpoint);
    descent_.Load(checkpoint, generation);
  }

 protected:
  // Both end the generation: along the gradient of so many draws, or where it was.
  Ending Move(std::int64_t generation, std::size_t draws, Descent::FormGradient form) {
    const double work = static_cast<double>(draws) * static_cast<double>(descent_.mean().size());
    const bool moved = descent_.TryStep(work, perturbation_.unscheduled_sigma(), form);
    if (moved && perturbation_.narrowing() < 1) descent_.Shorten(perturbation_.narrowing());
    descent_.EndGeneration(moved);
    return moved ? JudgeSigma(generation) : Ending{StopReason::kDiverged};
  }

  Ending Stay(std::int64_t generation) {
    descent_.EndGeneration(false);
    return JudgeSigma(generation);
  }

  const Perturbation& perturbation() const { return perturbation_; }
  const Descent& descent() const { return descent_; }

 private:
  Ending JudgeSigma(std::int64_t generation) const {
    return {SigmaAt(generation + 1) < kSmallestSigma ? StopReason::kConverged : StopReason::kNone};
  }

  Perturbation perturbation_;
  Descent descent_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_ISOTROPIC_H_
