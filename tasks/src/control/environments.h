#ifndef SALTUS_TASKS_SRC_CONTROL_ENVIRONMENTS_H_
#define SALTUS_TASKS_SRC_CONTROL_ENVIRONMENTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "base/src/memory.h"
#include "saltus/environment.h"

// Gymnasium's classic control tasks, in float. They implement only the public interface.
namespace saltus::internal {

// CartPole-v1. Its observation is its whole state: position, speed, angle and angular speed.
class CartPole final : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override;
  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override;
  void Step(const Batch& batch) override;
};

// The same with its speeds hidden: it observes only the position and the angle.
class CartPolePositions final : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override;
  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override;
  void Step(const Batch& batch) override;

 private:
  Batch Whole(Batch batch);
  void Show(const Batch& batch) const;

  CartPole cart_;
  AlignedArray<float> states_;
};

// Pendulum-v1. It observes the cosine and sine of its angle, and its angular speed.
class Pendulum final : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override;
  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override;
  void Step(const Batch& batch) override;

  // Starts each slot at the given angle, with the speed that its observation already holds.
  void Place(std::span<const float> angles, const Batch& batch);

 private:
  std::vector<float> angles_;
};

// Acrobot-v1. It observes the cosine and sine of each of its two angles, and then their speeds.
class Acrobot final : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override;
  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override;
  void Step(const Batch& batch) override;

  // As in Pendulum, with a row of batch.stride for each angle.
  void Place(std::vector<float> angles, const Batch& batch);

 private:
  std::vector<float> angles_;
};

// MountainCarContinuous-v0. Its observation is its whole state: position and speed.
class MountainCar final : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override;
  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override;
  void Step(const Batch& batch) override;
};

// Start states from an episode's seed, by SplitMix64 (Steele et al. 2014). Unlike <random>'s
// distributions it is the same with every standard library.
class StartState {
 public:
  explicit StartState(std::uint64_t seed) : state_(seed) {}

  // Uniform between -limit and limit.
  float Within(double limit) {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    bits ^= bits >> 31;
    return static_cast<float>(limit * (static_cast<double>(bits >> 11) * 0x1p-52 - 1));
  }

 private:
  std::uint64_t state_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_CONTROL_ENVIRONMENTS_H_
