#include "core/src/strategies/isotropic.h"

#include "core/src/strategies/saved_gaussian.h"
#include "core/src/strategies/shaping.h"

namespace saltus::internal {

Isotropic::Isotropic(const Settings& settings, const Space& space, ConstValues start, Team& team)
    : perturbation_(settings.message, space),
      descent_(settings, space.searched(), start, SamplingOf(settings.message).max_staleness,
               team) {}

double Isotropic::Bytes(const Settings& settings, const Layout& layout, std::size_t population) {
  const std::int64_t history = SamplingOf(settings.message).max_staleness;
  return Descent::Bytes(settings, layout, history) +
         kShapingBytes * static_cast<double>(population * (1 + history));
}

std::unique_ptr<Distribution> Isotropic::LoadDistribution(const pb::Config& config,
                                                          const Space& space,
                                                          CheckpointReader& checkpoint) {
  return std::make_unique<SavedGaussian>(config, space, AlignedArray<float>(), checkpoint);
}

Ending Isotropic::JudgeSigma(std::int64_t generation) const {
  return {SigmaAt(generation + 1) < kSmallestSigma ? StopReason::kConverged : StopReason::kNone};
}

Ending Isotropic::Move(std::int64_t generation, std::size_t draws, Descent::FormGradient form) {
  const double work = static_cast<double>(draws) * static_cast<double>(descent_.mean().size());
  const bool moved = descent_.TryStep(work, perturbation_.unscheduled_sigma(), form);
  descent_.EndGeneration(moved);
  return moved ? JudgeSigma(generation) : Ending{StopReason::kDiverged};
}

Ending Isotropic::Stay(std::int64_t generation) {
  descent_.EndGeneration(false);
  return JudgeSigma(generation);
}

}  // namespace saltus::internal
