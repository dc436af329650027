#include "optimizers/src/input_check.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "base/src/errors.h"
#include "base/src/vector_math.h"

namespace saltus::internal {

float LargestGradient(double scale) {
  return static_cast<float>(std::min<double>(1e18 / scale, std::numeric_limits<float>::max()));
}

void InputCheck::RequireNoOverlap(std::span<const TensorStep> tensors) {
  regions_.clear();
  for (const TensorStep& tensor : tensors) {
    const auto add = [&](const float* data, bool written) {
      const auto begin = reinterpret_cast<std::uintptr_t>(data);
      regions_.push_back({begin, begin + tensor.size * sizeof(float), &tensor, written});
    };
    if (tensor.size == 0) continue;
    add(tensor.weights, true);
    add(tensor.gradient, false);
  }
  std::sort(regions_.begin(), regions_.end(),
            [](const Region& a, const Region& b) { return a.begin < b.begin; });
  const Region* furthest = nullptr;  // Gradients may overlap each other.
  for (const Region& region : regions_) {
    if (furthest != nullptr && region.begin < furthest->end &&
        (region.written || furthest->written)) {
      const Region& weights = furthest->written ? *furthest : region;
      const Region& other = furthest->written ? region : *furthest;
      Refuse("the weights of parameter {} overlap the {} of parameter {}",
             Quoted(weights.tensor->name), other.written ? "weights" : "gradient",
             Quoted(other.tensor->name));
    }
    if (furthest == nullptr || region.end > furthest->end) furthest = &region;
  }
}

void InputCheck::RequireUsableGradients(const Passes& passes) {
  std::atomic<bool> usable = true;
  passes.ForEachRange([&](const TensorStep& tensor, std::size_t begin, std::size_t end) {
    // From the end, so that the cache holds the start when the step begins there.
    constexpr std::size_t kBlock = 1 << 17;
    const float limit = LargestGradient(tensor.gradient_scale);
    while (end > begin) {
      const std::size_t size = std::min(kBlock, end - begin);
      end -= size;
      if (!AllWithin({tensor.gradient + end, size}, limit)) usable = false;
    }
  });
  if (usable) return;
  for (const TensorStep& tensor : passes.tensors()) {
    for (std::size_t i = 0; i < tensor.size; ++i) {
      if (std::abs(tensor.gradient[i]) <= LargestGradient(tensor.gradient_scale)) continue;
      Refuse(
          "the gradient of parameter {} is {} at index {}: it must be finite and at most 1e18 "
          "in magnitude",
          Quoted(tensor.name), tensor.gradient[i] * tensor.gradient_scale, i);
    }
  }
}

}  // namespace saltus::internal
