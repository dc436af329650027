#ifndef SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_
#define SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_

#include <utility>

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A saved gradient strategy, as far as sampling needs it.
class SavedGaussian final : public Distribution {
 public:
  // Reads the mean. `sigmas` is empty if all parameters share one.
  SavedGaussian(const pb::Config& config, const Space& space, AlignedArray<float> sigmas,
                CheckpointReader& checkpoint)
      : perturbation_(config, space), sigmas_(std::move(sigmas)) {
    if (sigmas_.empty()) perturbation_.Load(checkpoint);
    Descent::ReadMean(checkpoint, space.searched(), mean_);
  }

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(mean_.span(), sigmas_.span(), first, candidates);
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return mean_.span(); }
  std::size_t population() const override { return perturbation_.population(); }

 private:
  Perturbation perturbation_;
  AlignedArray<float> sigmas_;
  AlignedArray<float> mean_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_
