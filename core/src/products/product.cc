#include "core/src/products/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/src/products/product.cc"
#include <hwy/foreach_target.h>

#include "core/src/products/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

// A scaled start has code of its own, since working out its addresses would slow a small product.
template <bool kScaled, std::size_t kRows, std::size_t kVectors>
HWY_INLINE HWY_FLATTEN void Tile(const Product& p, std::size_t row, std::size_t column) {
  constexpr std::size_t kSums = kRows * kVectors;
  float* const out = p.out + row * p.stride + column;
  const auto place = [&](std::size_t s) {
    return out + s / kVectors * p.stride + s % kVectors * kLanes;
  };
  Floats sums[kSums];
  if constexpr (kScaled) {
    const auto* start = std::get_if<ScaledRows>(&p.start);
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < kSums; ++s) {
      const std::size_t at = column + s % kVectors * kLanes;
      const std::size_t own = row + s / kVectors;
      sums[s] = hn::MulAdd(hn::Load(kFloats, start->rows + own * start->stride + at),
                           hn::Load(kFloats, start->scales + at),
                           hn::Load(kFloats, start->added + own * start->added_stride + at));
    }
  } else {
    const auto* biases = std::get_if<Biases>(&p.start);
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < kSums; ++s) {
      sums[s] = biases == nullptr
                    ? hn::Load(kFloats, place(s))
                    : Splat(biases->values != nullptr ? biases->values[row + s / kVectors] : 0);
    }
  }
  const float* left = p.left + row * p.left_row;
  const float* right = p.right + column;
  const auto add = [&](const float* values) HWY_ATTR {
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < kSums; ++s) {
      sums[s] = hn::MulAdd(Splat(values[s / kVectors * p.left_row]),
                           hn::Load(kFloats, right + s % kVectors * kLanes), sums[s]);
    }
    right += p.stride;
  };
  std::size_t depth = p.depth;
  // On a core that two threads share, even the loop's own instructions count.
  for (; kScaled && kSums >= 12 && p.left_depth == 1 && depth >= 4; depth -= 4, left += 4) {
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < 4; ++k) add(left + k);
  }
  for (; depth > 0; --depth, left += p.left_depth) add(left);
  HWY_UNROLL(24)
  for (std::size_t s = 0; s < kSums; ++s) hn::Store(sums[s], kFloats, place(s));
}

template <bool kScaled, std::size_t kRows>
HWY_NOINLINE void Band(const Product& shared, std::size_t row) {
  const Product p = shared;  // A copy, which no store can alias.
  constexpr std::size_t kVectors = kRows < 4 ? 4 : TileVectors(kLanes);
  std::size_t column = 0;
  for (; column + kVectors * kLanes <= p.columns; column += kVectors * kLanes)
    Tile<kScaled, kRows, kVectors>(p, row, column);
  for (; column < p.columns; column += kLanes) Tile<kScaled, kRows, 1>(p, row, column);
}

HWY_NOINLINE void ActivateRows(const Product& shared, std::size_t begin, std::size_t end) {
  const Product p = shared;
  if (p.activation == Activation::kNone) return;
  for (std::size_t row = begin; row < end; ++row) {
    float* const out = p.out + row * p.stride;
    for (std::size_t i = 0; i < p.columns; i += kLanes)
      hn::Store(Activate(p.activation, hn::Load(kFloats, out + i)), kFloats, out + i);
  }
}

template <bool kScaled>
void Bands(const Product& p) {
  // Rows are activated while they are still in the L1 cache.
  constexpr std::size_t kCachedFloats = 4096;
  std::size_t row = 0;
  std::size_t activated = 0;
  // Eight rows go faster as four and four than as six and two.
  for (; row + 6 <= p.rows && p.rows - row != 8; row += 6) {
    Band<kScaled, 6>(p, row);
    if ((row + 6 - activated + p.depth) * p.columns <= kCachedFloats) continue;
    ActivateRows(p, activated, row + 6);
    activated = row + 6;
  }
  for (; row + 4 <= p.rows; row += 4) Band<kScaled, 4>(p, row);
  for (; row + 2 <= p.rows; row += 2) Band<kScaled, 2>(p, row);
  if (row < p.rows) Band<kScaled, 1>(p, row);
  ActivateRows(p, activated, p.rows);
}

}  // namespace

void MultiplyKernel(const Product& p) {
  std::holds_alternative<ScaledRows>(p.start) ? Bands<true>(p) : Bands<false>(p);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(MultiplyKernel);

void Multiply(const Product& product) {
  SALTUS_DISPATCH_AT(product.lanes, MultiplyKernel)(product);
}

}  // namespace saltus::internal
#endif
