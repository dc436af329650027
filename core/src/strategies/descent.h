#ifndef SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_
#define SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_

#include <deque>
#include <span>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "base/src/values.h"
#include "core/src/noise/stream.h"
#include "core/src/ranks/team.h"
#include "optimizers/src/optimizer_core.h"
#include "saltus/layout.h"

namespace saltus::internal {

// What gradient strategies share: the mean, and the optimizer that moves it.
class Descent {
 public:
  // Writes the gradient for the coordinates from `begin`, a multiple of kNoiseBlock.
  using FormGradient = FunctionRef<void(std::size_t begin, std::span<float> gradient)>;

  // It keeps the means of the last `history` generations too. The optimizer's config may also name
  // the tensors in `held`, which are not in the layout.
  Descent(const Settings& settings, const Layout& layout, ConstValues start, std::int64_t history,
          Team& team, const std::vector<std::string_view>& held = {});

  static double Bytes(const Settings& settings, const Layout& layout, std::int64_t history);

  // Forms the gradient, a range on each rank and on threads if its `draws` of noise are worth it,
  // and works out the next mean. Returns false if the gradient is too large to work with, or the
  // mean too large for `sigma` to change. In the second case the optimizer, whose state led there,
  // starts afresh.
  bool TryStep(double draws, double sigma, FormGradient form);
  // The coordinates whose gradient each rank forms in this generation.
  std::vector<std::size_t> RangesOfRanks() const { return team_.Divide(mean_.size(), kNoiseBlock); }
  // Keeps only this share of the step that succeeded.
  void Shorten(double share);
  // Moves the mean, and lets the optimizer forget what led away from there.
  void StartAfresh(std::span<const double> mean);
  // Takes the mean of a step that succeeded, or keeps the old one.
  void EndGeneration(bool moved);

  // The current mean comes first.
  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint, std::int64_t generation);
  static void ReadMean(CheckpointReader& checkpoint, const Layout& layout,
                       AlignedArray<float>& mean);

  std::span<const float> mean() const { return mean_.span(); }
  std::span<const float> MeanAt(std::int64_t generation) const {
    return generation == generation_ ? mean_.span() : earlier_[generation_ - generation - 1].span();
  }

 private:
  const Layout& layout_;
  std::vector<const Layout::Tensor*> by_name_;  // Spares the optimizer a sort in each step.
  Team& team_;
  int threads_;
  OptimizerCore optimizer_;
  AlignedArray<float> mean_;
  std::int64_t generation_ = 0;
  std::size_t history_;
  std::deque<AlignedArray<float>> earlier_;  // The latest first.
  AlignedArray<float> next_mean_;
  AlignedArray<float> gradient_;
  std::vector<TensorUpdate> updates_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_
