#ifndef SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_
#define SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_

#include <span>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "core/src/strategies/values.h"
#include "optimizers/src/optimizer_core.h"
#include "saltus/layout.h"

namespace saltus::internal {

// What gradient strategies share: the mean, and the optimizer that moves it.
class Descent {
 public:
  // Writes the gradient for the coordinates from `begin`, a multiple of kNoiseBlock.
  using FormGradient = FunctionRef<void(std::size_t begin, std::span<float> gradient)>;

  Descent(const Settings& settings, const Layout& layout, ConstValues start);

  static double Bytes(const Settings& settings, const Layout& layout);

  // Forms the gradient, on threads if its `draws` of noise are worth it, and steps. Returns false,
  // with the mean as it was, if the gradient or the next mean is too large to work with.
  bool Step(double draws, FormGradient form);

  // Refuses a sigma that is lost in rounding when it is added to some value of the mean.
  void RequireEffective(const Settings& settings, std::string_view path, double sigma) const;

  std::span<const float> mean() const { return mean_.span(); }

 private:
  const Layout& layout_;
  int threads_;
  OptimizerCore optimizer_;
  AlignedArray<float> mean_;
  AlignedArray<float> next_mean_;
  AlignedArray<float> gradient_;
  std::vector<TensorUpdate> updates_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_DESCENT_H_
