#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_

#include <cstdint>
#include <span>
#include <vector>

#include "policies/src/rollouts/forward.h"
#include "policies/src/rollouts/grouped_weights.h"

namespace saltus::internal {

// One call of a kernel on a group. Value i of its member m is at in[i * in_stride + m].
struct GroupCall {
  void (*kernel)(const GroupCall&);
  const float* weights = nullptr;
  const float* in = nullptr;
  std::size_t in_stride = 0;
  std::size_t inputs = 0;
  float* out = nullptr;
  std::size_t out_stride = 0;
  std::size_t outputs = 0;
  std::size_t row_size = 0;
  Activation activation = Activation::kNone;
  float* state = nullptr;
};

// As Forward with PackedWeights, and to the same bits. A step of a few members is so short that
// finding its way through the layers would take a third of it, so the calls are listed beforehand.
class GroupedForward {
 public:
  // One episode of each member of a group, in consecutive slots.
  struct Play {
    const GroupedWeights::Group* group;
    std::size_t slot;
    float* buffers;
  };

  // Both outlive it.
  GroupedForward(const Network& network, const GroupedWeights& weights, std::size_t most_episodes);
  static double Bytes(const Network& network, std::size_t most_members, std::size_t most_episodes);

  // Before each batch of episodes. Slot s plays member s % weights.members(). `running` has a flag
  // for each slot in use, and is read in each pass.
  void Begin(std::span<const std::int32_t> running);
  // It soon skips a group that has ended. The state is in a layout of this class's own.
  void Run(const ForwardPass& pass);

 private:
  const Network& network_;
  const GroupedWeights& weights_;
  AlignedArray<float> buffers_;
  std::span<const std::int32_t> running_;
  std::size_t steps_ = 0;
  std::vector<Play> plays_;
  std::vector<GroupCall> calls_;  // Empty if they are out of date.
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_GROUPED_FORWARD_H_
