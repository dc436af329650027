#include "policies/src/rollouts/tally.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/tally.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

bool TallyKernel(const Batch& batch, std::size_t observations, double steps_taken,
                 const Tally& tally) {
  constexpr hn::Rebind<std::int32_t, DoubleTag> kFlags;
  constexpr hn::Rebind<float, DoubleTag> kHalf;
  const Doubles zero = hn::Zero(kDoubles);
  Doubles any = zero;
  for (std::size_t slot = 0; slot < batch.size; slot += kDoubleLanes) {
    // x * 0 is zero for a finite x, and otherwise NaN.
    auto poison = hn::Zero(kHalf);
    for (std::size_t i = 0; i < observations; ++i) {
      poison = hn::MulAdd(hn::Load(kHalf, batch.observation(i) + slot), hn::Zero(kHalf), poison);
    }
    const Doubles ran = hn::PromoteTo(kDoubles, hn::Load(kFlags, tally.running + slot));
    const Doubles gain =
        hn::Add(hn::Load(kDoubles, batch.rewards + slot), hn::PromoteTo(kDoubles, poison));
    const Doubles total = hn::Add(hn::Load(kDoubles, tally.returns + slot),
                                  hn::IfThenZeroElse(hn::Eq(ran, zero), gain));
    hn::Store(total, kDoubles, tally.returns + slot);
    hn::Store(
        hn::MulAdd(ran, hn::Set(kDoubles, steps_taken), hn::Load(kDoubles, tally.steps + slot)),
        kDoubles, tally.steps + slot);

    const Doubles done = hn::PromoteTo(kDoubles, hn::Load(kFlags, batch.done + slot));
    const Doubles runs = hn::IfThenElseZero(hn::And(hn::Eq(done, zero), hn::IsFinite(total)), ran);
    hn::Store(hn::DemoteTo(kFlags, runs), kFlags, tally.running + slot);
    hn::Store(hn::Zero(kFlags), kFlags, batch.done + slot);
    any = hn::Or(any, runs);
  }
  return !hn::AllTrue(kDoubles, hn::Eq(any, zero));
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(TallyKernel);

bool AddToTally(std::size_t lanes, const Batch& batch, std::size_t observations, double steps_taken,
                const Tally& tally) {
  return SALTUS_DISPATCH_AT(lanes, TallyKernel)(batch, observations, steps_taken, tally);
}

}  // namespace saltus::internal
#endif
