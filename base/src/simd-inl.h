// Helpers for SIMD kernels. Highway includes this file once for each target.
#if defined(SALTUS_BASE_SRC_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_BASE_SRC_SIMD_INL_H_
#undef SALTUS_BASE_SRC_SIMD_INL_H_
#else
#define SALTUS_BASE_SRC_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>

// The kernel for vectors of `lanes` floats, which is SimdLanes() or NarrowLanes().
#undef SALTUS_DISPATCH_AT
#if HWY_TARGETS & HWY_AVX2
#define SALTUS_DISPATCH_AT(lanes, kernel) \
  ((lanes) == 8 ? N_AVX2::kernel : HWY_DYNAMIC_DISPATCH(kernel))
#else
#define SALTUS_DISPATCH_AT(lanes, kernel) (static_cast<void>(lanes), HWY_DYNAMIC_DISPATCH(kernel))
#endif

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloats;
inline constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;
inline constexpr DoubleTag kDoubles;
inline constexpr std::size_t kDoubleLanes = hn::MaxLanes(kDoubles);

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }

// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
template <class... Higher>
HWY_INLINE Floats Polynomial([[maybe_unused]] Floats x, float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(lowest);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(lowest));
  }
}

// Loads `count` values, at most a vector's, and zeros after them. Touches no other memory.
template <class Tag>
HWY_INLINE hn::Vec<Tag> LoadFirst(Tag tag, const hn::TFromD<Tag>* from, std::size_t count) {
  if (HWY_LIKELY(count == hn::Lanes(tag))) return hn::LoadU(tag, from);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Elsewhere Highway reads the whole vector, and masks it afterwards.
  if constexpr (sizeof(*from) >= 4) return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
#endif
  HWY_ALIGN hn::TFromD<Tag> padded[hn::MaxLanes(Tag())] = {};
  std::copy_n(from, count, padded);
  return hn::Load(tag, padded);
}

template <class Tag>
HWY_INLINE void StoreFirst(hn::Vec<Tag> values, Tag tag, hn::TFromD<Tag>* to, std::size_t count) {
  if (HWY_LIKELY(count == hn::Lanes(tag))) return hn::StoreU(values, tag, to);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(*to) >= 4) return hn::BlendedStore(values, hn::FirstN(tag, count), tag, to);
#endif
  HWY_ALIGN hn::TFromD<Tag> padded[hn::MaxLanes(Tag())];
  hn::Store(values, tag, padded);
  std::copy_n(padded, count, to);
}

// Calls body(index, count) for each vector in [begin, end). Only the last count can be short of
// kLanes, and the main loop's is a constant, so LoadFirst and StoreFirst cost nothing there.
template <class Body>
HWY_INLINE HWY_FLATTEN void ForEachVector(std::size_t begin, std::size_t end, Body body) {
  for (; begin + kLanes <= end; begin += kLanes) body(begin, kLanes);
  if (begin < end) body(begin, (end - begin) % kLanes);
}

HWY_INLINE Doubles LoadWidened(const float* from, std::size_t count = kDoubleLanes) {
  return hn::PromoteTo(kDoubles, LoadFirst(hn::Rebind<float, DoubleTag>(), from, count));
}

HWY_INLINE Doubles LoadWidened(const double* from, std::size_t count = kDoubleLanes) {
  return LoadFirst(kDoubles, from, count);
}

// A sum of `size` terms with the same bits on every target: term i goes to partial sum i % 32,
// whatever the vector width. add(index, count, sums) returns `sums` plus `count` terms, and must
// add nothing in the lanes after them.
template <class Add>
HWY_INLINE HWY_FLATTEN double OrderedSum(std::size_t size, Add add) {
  constexpr std::size_t kPartials = 32;
  constexpr std::size_t kVectors = kPartials / kDoubleLanes;
  Doubles sums[kVectors];
  for (Doubles& sum : sums) sum = hn::Zero(kDoubles);
  std::size_t i = 0;
  for (; i + kPartials <= size; i += kPartials) {
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < kVectors; ++v)
      sums[v] = add(i + v * kDoubleLanes, kDoubleLanes, sums[v]);
  }
  HWY_ALIGN double partials[kPartials];
  HWY_UNROLL(16)
  for (std::size_t v = 0; v < kVectors; ++v)
    hn::Store(sums[v], kDoubles, partials + v * kDoubleLanes);
  for (double* partial = partials; i < size; i += kDoubleLanes, partial += kDoubleLanes) {
    hn::Store(add(i, std::min(kDoubleLanes, size - i), hn::Load(kDoubles, partial)), kDoubles,
              partial);
  }
  double total = 0;
  for (std::size_t p = 0; p < std::min(size, kPartials); ++p) total += partials[p];
  return total;
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
