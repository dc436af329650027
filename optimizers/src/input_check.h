#ifndef SALTUS_OPTIMIZERS_SRC_INPUT_CHECK_H_
#define SALTUS_OPTIMIZERS_SRC_INPUT_CHECK_H_

#include <cstdint>
#include <span>
#include <vector>

#include "optimizers/src/passes.h"

namespace saltus::internal {

// The largest gradient that may be multiplied by `scale`. The square of a product beyond 1e18 would
// come close to overflowing a float.
float LargestGradient(double scale);

// Refuses a step that would damage weights or state.
class InputCheck {
 public:
  // After this, checking up to `tensors` tensors allocates nothing.
  void Reserve(std::size_t tensors) { regions_.reserve(2 * tensors); }

  // No weights may overlap a gradient or other weights.
  void RequireNoOverlap(std::span<const TensorStep> tensors);

  // No gradient may be beyond LargestGradient.
  static void RequireUsableGradients(const Passes& passes);

 private:
  struct Region {
    std::uintptr_t begin;
    std::uintptr_t end;
    const TensorStep* tensor;
    bool written;
  };

  std::vector<Region> regions_;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_INPUT_CHECK_H_
