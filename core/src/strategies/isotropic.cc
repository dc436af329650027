#include "core/src/strategies/isotropic.h"

namespace saltus::internal {

Isotropic::Isotropic(const Settings& settings, const Space& space, ConstValues start, Team& team)
    : perturbation_(settings.message, space),
      descent_(settings, space.searched(), start, MaxStaleness(settings.message), team) {}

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
