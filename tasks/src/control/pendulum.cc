// A rod of mass 1 and length 1 under gravity 10, by the semi-implicit Euler method.

#include <numbers>

#include "tasks/src/control/environments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/control/pendulum.cc"
#include <hwy/foreach_target.h>

#include "tasks/src/control/batch-inl.h"
#include "tasks/src/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

HWY_INLINE void ObservePendulum(Floats angle, float* angles, const Batch& batch, std::size_t slot) {
  const SineCosine rod = SinCos(angle);
  hn::StoreU(WrapAngle(angle), kFloats, angles + slot);
  hn::Store(rod.cosine, kFloats, batch.observation(0) + slot);
  hn::Store(rod.sine, kFloats, batch.observation(1) + slot);
}

void PlacePendulumKernel(float* angles, const Batch& batch) {
  for (std::size_t slot = 0; slot < batch.size; slot += kLanes) {
    ObservePendulum(hn::LoadU(kFloats, angles + slot), angles, batch, slot);
  }
}

void PendulumKernel(float* angles, const Batch& batch) {
  constexpr float kTimeStep = 0.05F;
  constexpr float kGravityTerm = 15;  // 3 g / (2 length).
  constexpr float kTorqueTerm = 3;    // 3 / (mass length^2).
  constexpr float kFastest = 8;
  constexpr float kStrongest = 2;

  for (std::size_t slot = 0; slot < batch.size; slot += kLanes) {
    const Floats angle = hn::LoadU(kFloats, angles + slot);
    const Floats sine = hn::Load(kFloats, batch.observation(1) + slot);
    const Floats speed = hn::Load(kFloats, batch.observation(2) + slot);
    const Floats torque = Clip(hn::Load(kFloats, batch.action(0) + slot), -kStrongest, kStrongest);

    const Floats next_speed =
        Clip(hn::MulAdd(torque, Splat(kTorqueTerm * kTimeStep),
                        hn::MulAdd(sine, Splat(kGravityTerm * kTimeStep), speed)),
             -kFastest, kFastest);
    hn::Store(next_speed, kFloats, batch.observation(2) + slot);
    ObservePendulum(hn::MulAdd(next_speed, Splat(kTimeStep), angle), angles, batch, slot);

    Floats reward = hn::Mul(hn::Mul(torque, torque), Splat(-0.001F));
    reward = hn::MulAdd(hn::Mul(speed, speed), Splat(-0.1F), reward);
    reward = hn::NegMulAdd(angle, angle, reward);
    StoreRewards(reward, batch, slot);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(PlacePendulumKernel);
HWY_EXPORT(PendulumKernel);

EnvironmentSpec Pendulum::Spec() const {
  return {.observations = 3, .actions = Continuous(1, -2, 2), .max_steps = 200};
}

void Pendulum::Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) {
  std::vector<float> angles(batch.size);
  for (std::size_t slot = 0; slot < batch.size; ++slot) {
    StartState start(seeds[slot]);
    angles[slot] = start.Within(std::numbers::pi);
    batch.observation(2)[slot] = start.Within(1);
  }
  Place(angles, batch);
}

void Pendulum::Place(std::span<const float> angles, const Batch& batch) {
  angles_.assign(angles.begin(), angles.end());
  angles_.resize(batch.stride);
  HWY_DYNAMIC_DISPATCH(PlacePendulumKernel)(angles_.data(), batch);
}

void Pendulum::Step(const Batch& batch) {
  HWY_DYNAMIC_DISPATCH(PendulumKernel)(angles_.data(), batch);
}

}  // namespace saltus::internal
#endif
