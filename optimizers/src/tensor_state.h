#ifndef SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_
#define SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/src/memory.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// One array of a rule's state, with a value for each weight.
struct Slot {
  bool used = true;  // An unused slot takes no memory.
};

// All that an optimizer keeps for one name.
struct TensorState {
  std::size_t size = 0;
  std::int64_t steps = 0;
  pb::OptimizerConfig values;  // With its `parameter` entries laid over.
  std::vector<AlignedArray<std::byte>> slots;
};

// One tensor's part in one step.
struct TensorStep {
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
  double learning_rate = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_TENSOR_STATE_H_
