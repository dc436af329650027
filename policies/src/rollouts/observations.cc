#include "policies/src/rollouts/observations.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/observations.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void NormalizeKernel(const Batch& batch, const Normalizer& normalizer, float* inputs) {
  for (std::size_t i = 0; i < normalizer.shift().size(); ++i) {
    const Floats shift = Splat(normalizer.shift()[i]);
    const Floats factor = Splat(normalizer.factor()[i]);
    for (std::size_t at = i * batch.stride; at < i * batch.stride + batch.size; at += kLanes)
      hn::Store(hn::Mul(hn::Sub(hn::Load(kFloats, batch.observations + at), shift), factor),
                kFloats, inputs + at);
  }
}

void AddDistancesKernel(const Batch& batch, std::size_t observations, const float* origins,
                        double* sums, double* squares) {
  constexpr hn::Rebind<std::int32_t, DoubleTag> kFlags;
  for (std::size_t slot = 0; slot < batch.size; slot += kDoubleLanes) {
    const auto ended =
        hn::Eq(hn::PromoteTo(kDoubles, hn::Load(kFlags, batch.running + slot)), hn::Zero(kDoubles));
    for (std::size_t at = slot; at < observations * batch.stride; at += batch.stride) {
      const Doubles distance = hn::IfThenZeroElse(
          ended, hn::Sub(LoadWidened(batch.observations + at), LoadWidened(origins + at)));
      hn::Store(hn::Add(hn::Load(kDoubles, sums + at), distance), kDoubles, sums + at);
      hn::Store(hn::MulAdd(distance, distance, hn::Load(kDoubles, squares + at)), kDoubles,
                squares + at);
    }
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(NormalizeKernel);
HWY_EXPORT(AddDistancesKernel);

void Normalize(std::size_t lanes, const Batch& batch, const Normalizer& normalizer, float* inputs) {
  SALTUS_DISPATCH_AT(lanes, NormalizeKernel)(batch, normalizer, inputs);
}

void AddDistances(std::size_t lanes, const Batch& batch, std::size_t observations,
                  const float* origins, double* sums, double* squares) {
  SALTUS_DISPATCH_AT(lanes, AddDistancesKernel)(batch, observations, origins, sums, squares);
}

}  // namespace saltus::internal
#endif
