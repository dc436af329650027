#ifndef SALTUS_ENVIRONMENT_H_
#define SALTUS_ENVIRONMENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "saltus/api.h"
#include "saltus/report.h"

namespace saltus {

// Make one with the functions below.
struct ActionSpace {
  std::int64_t choices = 0;  // 0 if continuous.
  std::vector<float> low{};  // One bound for each value. They may be infinite.
  std::vector<float> high{};
  // If only some values are indices, or there are several: the choices of each, or 0 where it is
  // continuous. `choices` is then 0, and an index has its first and last value as its bounds.
  std::vector<std::int64_t> choices_of{};

  bool discrete() const { return choices > 0; }
  // The number of values in an action.
  std::size_t size() const { return discrete() ? 1 : low.size(); }
  friend bool operator==(const ActionSpace&, const ActionSpace&) = default;
};

// The action is an index below `choices`, in action[0].
SALTUS_API ActionSpace Discrete(std::int64_t choices);
// A network's outputs from -1 to 1 span the bounds, and the action is clipped to them.
SALTUS_API ActionSpace Continuous(std::int64_t count, float low, float high);
SALTUS_API ActionSpace Continuous(std::vector<float> low, std::vector<float> high);
// An index for each of these numbers of choices.
SALTUS_API ActionSpace MultiDiscrete(const std::vector<std::int64_t>& choices);
// Values that are each 0 or 1.
SALTUS_API ActionSpace MultiBinary(std::int64_t count);
// The values of all the parts, end to end.
SALTUS_API ActionSpace Joined(const std::vector<ActionSpace>& parts);

// Observations that form an image, row by row. A convolution needs one.
struct Image {
  std::int64_t channels = 1;
  std::int64_t height = 0;
  std::int64_t width = 0;
  bool channels_last = false;  // The channels of a pixel are adjacent. Otherwise each is a plane.
  bool bytes = false;          // Its values run from 0 to 255, and the network divides them by 255.
  std::int64_t first = 0;      // The index of its first value in the observation.

  std::int64_t size() const { return channels * height * width; }
  friend bool operator==(const Image&, const Image&) = default;
};

struct EnvironmentSpec {
  std::int64_t observations = 0;
  ActionSpace actions{};
  std::int64_t max_steps = 0;  // Saltus ends an episode after this many.
  // For a plain Environment whose step takes several microseconds or more. Each thread then plays
  // one episode at a time on one instance, which evens out the load. It changes no result.
  bool slow = false;
  std::vector<Image> images{};  // In the order of the observation.

  friend bool operator==(const EnvironmentSpec&, const EnvironmentSpec&) = default;
};

enum class Mode { kTrain, kTest };

struct StepResult {
  double reward = 0;
  bool terminated = false;
  bool truncated = false;
  // Fails the candidate's evaluation, as a reward or an observation that is not finite does.
  bool failed = false;
};

// One episode at a time. A thread steps several instances in turn, so that their networks share
// SIMD vectors; instances must not share state. An episode may depend only on its seed and actions.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual EnvironmentSpec Spec() const = 0;
  virtual void Reset(std::uint64_t seed, Mode mode, std::span<float> observation) = 0;
  // On entry `observation` holds the last one.
  virtual StepResult Step(std::span<const float> action, std::span<float> observation) = 0;

  // Named figures of the episode that has just ended, for a config with an objective, a
  // constraint or a descriptor. Saltus adds the return, as "return".
  virtual Outputs EpisodeOutputs() const { return {}; }
};

// Episodes in lockstep, one in each slot, as a structure of arrays. Every row has `stride` slots
// and starts on a 64-byte boundary, and `stride` is a multiple of 16, so a SIMD loop may run past
// `size`. What is written to a slot that is not running is ignored.
struct Batch {
  std::size_t size = 0;
  std::size_t stride = 0;
  const std::int32_t* running = nullptr;  // Not 0 for a slot whose episode goes on.
  const float* actions = nullptr;

  // What the environment writes. Reset writes only the observations.
  float* observations = nullptr;
  double* rewards = nullptr;     // NaN fails the evaluation.
  std::int32_t* done = nullptr;  // Anything but 0 ends the episode with this step.

  // The rows for one component of the action or the observation.
  const float* action(std::size_t index) const { return actions + index * stride; }
  float* observation(std::size_t index) const { return observations + index * stride; }
};

// The fast form: one instance for each thread steps a whole batch. Slots must be independent.
class BatchEnvironment {
 public:
  virtual ~BatchEnvironment() = default;

  virtual EnvironmentSpec Spec() const = 0;
  // Starts an episode in each running slot. There are batch.size seeds, and the size and stride
  // hold until the next Reset.
  virtual void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) = 0;
  virtual void Step(const Batch& batch) = 0;

  // As in Environment. It is called once all the batch's episodes have ended, so a slot's figures
  // must stay as they are while it is not running.
  virtual Outputs EpisodeOutputs(std::size_t /*slot*/) const { return {}; }
};

// Called as instances are needed, from any thread but never from two at once.
using EnvironmentFactory = std::function<std::unique_ptr<Environment>()>;
using BatchEnvironmentFactory = std::function<std::unique_ptr<BatchEnvironment>()>;

}  // namespace saltus

#endif  // SALTUS_ENVIRONMENT_H_
