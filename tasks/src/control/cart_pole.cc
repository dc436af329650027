// The equations of Barto, Sutton and Anderson (1983), without friction, by Euler's method.

#include <algorithm>
#include <numbers>

#include "tasks/src/control/environments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/control/cart_pole.cc"
#include <hwy/foreach_target.h>

#include "tasks/src/control/batch-inl.h"
#include "tasks/src/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void CartPoleKernel(const Batch& batch) {
  constexpr float kGravity = 9.8F;
  constexpr float kPoleMass = 0.1F;
  constexpr float kTotalMass = 1.1F;
  constexpr float kHalfLength = 0.5F;
  constexpr float kForce = 10;
  constexpr float kTimeStep = 0.02F;
  constexpr float kFurthest = 2.4F;
  constexpr auto kSteepest = static_cast<float>(12 * std::numbers::pi / 180);
  constexpr float kLeverage = kPoleMass * kHalfLength / kTotalMass;
  constexpr hn::RebindToSigned<FloatTag> kFlags;

  for (std::size_t slot = 0; slot < batch.size; slot += kLanes) {
    const auto load = [&](std::size_t i)
                          HWY_ATTR { return hn::Load(kFloats, batch.observation(i) + slot); };
    const Floats speed = load(1);
    const Floats spin = load(3);
    const SineCosine pole = SinCosNearZero(load(2));
    const Floats push = hn::IfThenElse(hn::Eq(hn::Load(kFloats, batch.action(0) + slot), Splat(1)),
                                       Splat(kForce / kTotalMass), Splat(-kForce / kTotalMass));
    const Floats drive =
        hn::MulAdd(hn::Mul(hn::Mul(spin, spin), Splat(kLeverage)), pole.sine, push);
    const Floats inertia = hn::NegMulAdd(hn::Mul(pole.cosine, pole.cosine), Splat(kLeverage),
                                         Splat(kHalfLength * 4 / 3));
    const Floats spin_rate =
        hn::Div(hn::NegMulAdd(pole.cosine, drive, hn::Mul(Splat(kGravity), pole.sine)), inertia);
    const Floats speed_rate =
        hn::NegMulAdd(hn::Mul(Splat(kLeverage), pole.cosine), spin_rate, drive);

    // A slot that has ended rests, so that its numbers never grow.
    const auto ended =
        hn::RebindMask(kFloats, hn::Eq(hn::Load(kFlags, batch.running + slot), hn::Zero(kFlags)));
    const Floats time = hn::IfThenZeroElse(ended, Splat(kTimeStep));
    const auto advance = [&](std::size_t i, Floats rate) HWY_ATTR {
      const Floats next = hn::MulAdd(time, rate, load(i));
      hn::Store(next, kFloats, batch.observation(i) + slot);
      return next;
    };
    const auto off_track = hn::Gt(hn::Abs(advance(0, speed)), Splat(kFurthest));
    const auto fallen = hn::Gt(hn::Abs(advance(2, spin)), Splat(kSteepest));
    advance(1, speed_rate);
    advance(3, spin_rate);
    StoreDone(hn::Or(off_track, fallen), batch, slot);
    StoreRewards(Splat(1), batch, slot);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(CartPoleKernel);

EnvironmentSpec CartPole::Spec() const {
  return {.observations = 4, .actions = Discrete(2), .max_steps = 500};
}

void CartPole::Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) {
  for (std::size_t slot = 0; slot < batch.size; ++slot) {
    StartState start(seeds[slot]);
    for (std::size_t i = 0; i < 4; ++i) batch.observation(i)[slot] = start.Within(0.05);
  }
}

void CartPole::Step(const Batch& batch) { HWY_DYNAMIC_DISPATCH(CartPoleKernel)(batch); }

EnvironmentSpec CartPolePositions::Spec() const {
  EnvironmentSpec spec = cart_.Spec();
  spec.observations = 2;
  return spec;
}

Batch CartPolePositions::Whole(Batch batch) {
  if (states_.size() < 4 * batch.stride) states_ = AlignedArray<float>(4 * batch.stride);
  batch.observations = states_.data();
  return batch;
}

void CartPolePositions::Show(const Batch& batch) const {
  for (const std::size_t i : {0, 1})
    std::copy_n(&states_[2 * i * batch.stride], batch.size, batch.observation(i));
}

void CartPolePositions::Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) {
  cart_.Reset(seeds, mode, Whole(batch));
  Show(batch);
}

void CartPolePositions::Step(const Batch& batch) {
  cart_.Step(Whole(batch));
  Show(batch);
}

}  // namespace saltus::internal
#endif
