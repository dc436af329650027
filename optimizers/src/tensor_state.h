#ifndef SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_
#define SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/src/memory.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// One array of a rule's state, with a value for each weight.
struct Slot {
  std::size_t value_bytes() const { return half ? 2 : sizeof(float); }

  bool used = true;  // An unused slot takes no memory. Once used, it is kept.
  bool half = false;
  float start = 0;
};

// A built-in rule's slot 0, the only one that may be in half precision.
inline Slot VelocitySlot(const pb::OptimizerConfig& values, bool used = true) {
  return {.used = used, .half = values.velocity_type() == pb::OptimizerConfig::FLOAT16};
}

// Norms are summed over chunks of this many values.
inline constexpr std::size_t kChunk = 2048;
using Sums = std::array<double, 2>;

// All that an optimizer keeps for one name.
struct TensorState {
  std::size_t size = 0;
  std::int64_t steps = 0;
  std::vector<AlignedArray<std::byte>> slots;
  // The weighted sum of the gradients that wait for a step, and the sum of their weights.
  AlignedArray<float> accumulator;
  std::optional<double> accumulated_weight;

  // What follows from the config.
  pb::OptimizerConfig values;  // With its `parameter` entries laid over.
  int clip_group = -1;

  std::vector<Sums> chunk_sums;  // Scratch.
};

// One tensor's part in one step.
struct TensorStep {
  // Null for a slot that is not used.
  template <class T = float>
  T* slot(std::size_t index) const {
    return reinterpret_cast<T*>(state->slots[index].data());
  }
  const pb::OptimizerConfig& values() const { return state->values; }

  std::string_view name;
  TensorState* state = nullptr;  // Its `steps` already counts this step.
  float* weights = nullptr;
  const float* gradient = nullptr;
  std::size_t size = 0;
  double gradient_scale = 1;  // For the loss scale, the mean and clipping.
  double learning_rate = 0;   // After its schedule.
  Sums sums{};
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_
