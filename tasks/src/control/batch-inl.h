// What the control tasks' kernels share. Highway includes this file once for each target.
#if defined(SALTUS_TASKS_SRC_CONTROL_BATCH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_TASKS_SRC_CONTROL_BATCH_INL_H_
#undef SALTUS_TASKS_SRC_CONTROL_BATCH_INL_H_
#else
#define SALTUS_TASKS_SRC_CONTROL_BATCH_INL_H_
#endif

#include "base/src/simd-inl.h"
#include "saltus/environment.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

HWY_INLINE Floats Clip(Floats x, float low, float high) {
  return hn::Max(hn::Min(x, Splat(high)), Splat(low));
}

HWY_INLINE void StoreRewards(Floats rewards, const Batch& batch, std::size_t slot) {
  constexpr hn::Half<FloatTag> kHalf;
  hn::Store(hn::PromoteTo(kDoubles, hn::LowerHalf(kHalf, rewards)), kDoubles, batch.rewards + slot);
  hn::Store(hn::PromoteTo(kDoubles, hn::UpperHalf(kHalf, rewards)), kDoubles,
            batch.rewards + slot + kDoubleLanes);
}

HWY_INLINE void StoreDone(hn::Mask<FloatTag> done, const Batch& batch, std::size_t slot) {
  constexpr hn::RebindToSigned<FloatTag> kFlags;
  hn::Store(hn::VecFromMask(kFlags, hn::RebindMask(kFlags, done)), kFlags, batch.done + slot);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
