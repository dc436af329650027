// Two links of mass, length and inertia 1, driven at the elbow. The equations are those of Sutton
// and Barto's book, by one step of Runge and Kutta's method.

#include <array>
#include <numbers>

#include "tasks/src/control/environments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/control/acrobot.cc"
#include <hwy/foreach_target.h>

#include "tasks/src/control/batch-inl.h"
#include "tasks/src/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

// The two angles and their speeds, or the rates of those.
using Links = std::array<Floats, 4>;

HWY_INLINE Links Rates(const Links& state, Floats torque) {
  const SineCosine upper = SinCos(state[0]);
  const SineCosine elbow = SinCos(state[1]);
  const Floats inertia = hn::Add(elbow.cosine, Splat(3.5F));
  const Floats coupling = hn::MulAdd(elbow.cosine, Splat(0.5F), Splat(1.25F));
  const Floats lower_weight =
      hn::Mul(hn::MulAdd(upper.sine, elbow.cosine, hn::Mul(upper.cosine, elbow.sine)), Splat(4.9F));
  const Floats swirl = hn::Mul(state[3], hn::MulAdd(state[3], Splat(0.5F), state[2]));
  const Floats load =
      hn::NegMulAdd(swirl, elbow.sine, hn::MulAdd(upper.sine, Splat(14.7F), lower_weight));
  const Floats ratio = hn::Div(coupling, inertia);
  const Floats drive = hn::NegMulAdd(hn::Mul(state[2], state[2]), hn::Mul(elbow.sine, Splat(0.5F)),
                                     hn::MulAdd(ratio, load, hn::Sub(torque, lower_weight)));
  const Floats elbow_rate = hn::Div(drive, hn::NegMulAdd(ratio, coupling, Splat(1.25F)));
  return {state[2], state[3], hn::Neg(hn::Div(hn::MulAdd(coupling, elbow_rate, load), inertia)),
          elbow_rate};
}

HWY_INLINE Links Advanced(Links state, const Links& rates, float time) {
  for (std::size_t i = 0; i < 4; ++i) state[i] = hn::MulAdd(rates[i], Splat(time), state[i]);
  return state;
}

// Returns the height of the tip.
HWY_INLINE Floats Observe(Floats upper_angle, Floats elbow_angle, float* angles, const Batch& batch,
                          std::size_t slot) {
  const SineCosine upper = SinCos(upper_angle);
  const SineCosine elbow = SinCos(elbow_angle);
  hn::StoreU(WrapAngle(upper_angle), kFloats, angles + slot);
  hn::StoreU(WrapAngle(elbow_angle), kFloats, angles + batch.stride + slot);
  const Links seen = {upper.cosine, upper.sine, elbow.cosine, elbow.sine};
  for (std::size_t i = 0; i < 4; ++i) hn::Store(seen[i], kFloats, batch.observation(i) + slot);
  return hn::NegMulAdd(upper.cosine, elbow.cosine,
                       hn::MulSub(upper.sine, elbow.sine, upper.cosine));
}

}  // namespace

void PlaceAcrobotKernel(float* angles, const Batch& batch) {
  for (std::size_t slot = 0; slot < batch.size; slot += kLanes)
    Observe(hn::LoadU(kFloats, angles + slot), hn::LoadU(kFloats, angles + batch.stride + slot),
            angles, batch, slot);
}

void AcrobotKernel(float* angles, const Batch& batch) {
  constexpr float kTimeStep = 0.2F;
  constexpr float kPi = std::numbers::pi_v<float>;
  for (std::size_t slot = 0; slot < batch.size; slot += kLanes) {
    const Floats torque = hn::Sub(hn::Load(kFloats, batch.action(0) + slot), Splat(1));
    const Links start = {hn::LoadU(kFloats, angles + slot),
                         hn::LoadU(kFloats, angles + batch.stride + slot),
                         hn::Load(kFloats, batch.observation(4) + slot),
                         hn::Load(kFloats, batch.observation(5) + slot)};
    Links probe = start;
    Links end = start;
    constexpr std::array<std::array<float, 2>, 4> kStages = {
        {{0.5F, 1.0F / 6}, {0.5F, 1.0F / 3}, {1, 1.0F / 3}, {0, 1.0F / 6}}};
    for (const auto& [reach, share] : kStages) {
      const Links rates = Rates(probe, torque);
      probe = Advanced(start, rates, reach * kTimeStep);
      end = Advanced(end, rates, share * kTimeStep);
    }
    hn::Store(Clip(end[2], -4 * kPi, 4 * kPi), kFloats, batch.observation(4) + slot);
    hn::Store(Clip(end[3], -9 * kPi, 9 * kPi), kFloats, batch.observation(5) + slot);
    const auto raised = hn::Gt(Observe(end[0], end[1], angles, batch, slot), Splat(1));
    StoreDone(raised, batch, slot);
    StoreRewards(hn::IfThenZeroElse(raised, Splat(-1)), batch, slot);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(PlaceAcrobotKernel);
HWY_EXPORT(AcrobotKernel);

EnvironmentSpec Acrobot::Spec() const {
  return {.observations = 6, .actions = Discrete(3), .max_steps = 500};
}

void Acrobot::Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) {
  std::vector<float> angles(2 * batch.stride);
  for (std::size_t slot = 0; slot < batch.size; ++slot) {
    StartState start(seeds[slot]);
    for (float* value : {&angles[slot], &angles[batch.stride + slot], batch.observation(4) + slot,
                         batch.observation(5) + slot})
      *value = start.Within(0.1);
  }
  Place(std::move(angles), batch);
}

void Acrobot::Place(std::vector<float> angles, const Batch& batch) {
  angles_ = std::move(angles);
  HWY_DYNAMIC_DISPATCH(PlaceAcrobotKernel)(angles_.data(), batch);
}

void Acrobot::Step(const Batch& batch) {
  HWY_DYNAMIC_DISPATCH(AcrobotKernel)(angles_.data(), batch);
}

}  // namespace saltus::internal
#endif
