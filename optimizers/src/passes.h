#ifndef SALTUS_OPTIMIZERS_SRC_PASSES_H_
#define SALTUS_OPTIMIZERS_SRC_PASSES_H_

#include <cstddef>
#include <span>

#include "base/src/function_ref.h"
#include "optimizers/src/tensor_state.h"

namespace saltus::internal {

// Runs kernels over the tensors of one step, on threads if they are large enough together.
class Passes {
 public:
  using Kernel = FunctionRef<void(const TensorStep&, std::size_t begin, std::size_t end)>;

  Passes(std::span<TensorStep> tensors, int threads);

  std::span<TensorStep> tensors() const { return tensors_; }
  int threads() const { return threads_; }

  // Covers each tensor once, in ranges that start at multiples of kChunk.
  void ForEachRange(Kernel kernel) const;

  // Sets each tensor's `sums` to the totals of what the kernel returns for its chunks. They are
  // added in order, so threads change nothing.
  void Sum(FunctionRef<Sums(const TensorStep&, std::size_t begin, std::size_t end)> kernel) const;

 private:
  std::span<TensorStep> tensors_;
  std::size_t total_ = 0;
  int threads_ = 1;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_PASSES_H_
