#ifndef SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_
#define SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_

#include <utility>

#include "base/src/bytes.h"
#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A saved gradient strategy, as far as sampling needs it.
class SavedGaussian final : public Draft {
 public:
  // Reads the mean. `sigmas` is empty if all parameters share one.
  SavedGaussian(const pb::Config& config, const Space& space, AlignedArray<float> sigmas,
                CheckpointReader& checkpoint)
      : perturbation_(config, space), sigmas_(std::move(sigmas)) {
    if (sigmas_.empty()) perturbation_.Load(checkpoint);
    Descent::ReadMean(checkpoint, space.searched(), mean_);
  }
  // From what Pack gave.
  SavedGaussian(const pb::Config& config, const Space& space, std::string_view packed)
      : perturbation_(config, space) {
    ByteReader reader(packed);
    perturbation_.Narrow(reader.Take<double>());
    for (AlignedArray<float>* array : {&mean_, &sigmas_}) {
      *array = AlignedArray<float>(reader.Take<std::size_t>());
      reader.Fill(array->span());
    }
  }

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(mean_.span(), sigmas_.span(), first, candidates);
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return mean_.span(); }
  std::size_t population() const override { return perturbation_.population(); }
  bool packs() const override { return true; }
  std::string Pack() const override { return perturbation_.Pack(mean_.span(), sigmas_.span()); }
  // What the first constructor reads.
  void Save(CheckpointWriter& checkpoint) const override {
    if (sigmas_.empty()) perturbation_.Save(checkpoint);
    checkpoint.WriteArray(mean_.span());
  }

 private:
  Perturbation perturbation_;
  AlignedArray<float> sigmas_;
  AlignedArray<float> mean_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SAVED_GAUSSIAN_H_
