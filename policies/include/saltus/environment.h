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

// Make one with Discrete or Continuous.
struct ActionSpace {
  std::int64_t choices = 0;  // 0 if continuous.
  std::vector<float> low{};  // One bound for each value. They may be infinite.
  std::vector<float> high{};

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

struct EnvironmentSpec {
  std::int64_t observations = 0;
  ActionSpace actions{};
  std::int64_t max_steps = 0;  // Saltus ends an episode after this many.
  // For a plain Environment whose step takes several microseconds or more. Each thread then plays
  // one episode at a time on one instance, which evens out the load. It changes no result.
  bool slow = false;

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
