// A car too weak to climb straight out of a valley (Moore 1990), with a continuous throttle.

#include "tasks/src/control/environments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/control/mountain_car.cc"
#include <hwy/foreach_target.h>

#include "tasks/src/control/batch-inl.h"
#include "tasks/src/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void MountainCarKernel(const Batch& batch) {
  constexpr float kPower = 0.0015F;
  constexpr float kSlope = 0.0025F;
  constexpr float kFastest = 0.07F;
  constexpr float kWall = -1.2F;
  constexpr float kEnd = 0.6F;
  constexpr float kFlag = 0.45F;
  for (std::size_t slot = 0; slot < batch.size; slot += kLanes) {
    const Floats throttle = hn::Load(kFloats, batch.action(0) + slot);
    Floats position = hn::Load(kFloats, batch.observation(0) + slot);
    Floats speed = hn::MulAdd(Clip(throttle, -1, 1), Splat(kPower),
                              hn::Load(kFloats, batch.observation(1) + slot));
    speed = Clip(hn::NegMulAdd(SinCos(hn::Mul(position, Splat(3))).cosine, Splat(kSlope), speed),
                 -kFastest, kFastest);
    position = Clip(hn::Add(position, speed), kWall, kEnd);
    speed =
        hn::IfThenZeroElse(hn::And(hn::Eq(position, Splat(kWall)), hn::Lt(speed, Splat(0))), speed);
    hn::Store(position, kFloats, batch.observation(0) + slot);
    hn::Store(speed, kFloats, batch.observation(1) + slot);
    const auto arrived = hn::And(hn::Ge(position, Splat(kFlag)), hn::Ge(speed, Splat(0)));
    StoreDone(arrived, batch, slot);
    StoreRewards(hn::MulAdd(hn::Mul(throttle, throttle), Splat(-0.1F),
                            hn::IfThenElseZero(arrived, Splat(100))),
                 batch, slot);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(MountainCarKernel);

EnvironmentSpec MountainCar::Spec() const {
  return {.observations = 2, .actions = Continuous(1, -1, 1), .max_steps = 999};
}

void MountainCar::Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) {
  for (std::size_t slot = 0; slot < batch.size; ++slot) {
    batch.observation(0)[slot] = StartState(seeds[slot]).Within(0.1) - 0.5F;
    batch.observation(1)[slot] = 0;
  }
}

void MountainCar::Step(const Batch& batch) { HWY_DYNAMIC_DISPATCH(MountainCarKernel)(batch); }

}  // namespace saltus::internal
#endif
