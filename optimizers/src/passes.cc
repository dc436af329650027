#include "optimizers/src/passes.h"

#include <algorithm>

#include "base/src/arithmetic.h"
#include "base/src/threads.h"

namespace saltus::internal {

Passes::Passes(std::span<TensorStep> tensors, int threads) : tensors_(tensors) {
  constexpr double kWeightsWorthAThread = 32768;
  for (const TensorStep& tensor : tensors) total_ += tensor.size;
  threads_ = ThreadsWorthWaking(threads, static_cast<double>(total_), kWeightsWorthAThread);
}

void Passes::ForEachRange(Kernel kernel) const {
  // With the tensors laid end to end, a chunk belongs to the share in which it starts.
  ParallelShares(threads_, total_, 1, [&](std::size_t share_begin, std::size_t share_end) {
    std::size_t offset = 0;
    for (const TensorStep& tensor : tensors_) {
      const auto boundary = [&](std::size_t position) {
        return std::min(tensor.size, RoundUp(position - std::min(position, offset), kChunk));
      };
      const std::size_t begin = boundary(share_begin);
      const std::size_t end = boundary(share_end);
      if (begin < end) kernel(tensor, begin, end);
      offset += tensor.size;
    }
  });
}

void Passes::Sum(FunctionRef<Sums(const TensorStep&, std::size_t, std::size_t)> kernel) const {
  ForEachRange([&](const TensorStep& tensor, std::size_t begin, std::size_t end) {
    for (; begin < end; begin += kChunk) {
      tensor.state->chunk_sums[begin / kChunk] =
          kernel(tensor, begin, std::min(end, begin + kChunk));
    }
  });
  for (TensorStep& tensor : tensors_) {
    tensor.sums = {};
    for (const Sums& sums : tensor.state->chunk_sums) {
      tensor.sums = {tensor.sums[0] + sums[0], tensor.sums[1] + sums[1]};
    }
  }
}

}  // namespace saltus::internal
