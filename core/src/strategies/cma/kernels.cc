#include "core/src/strategies/cma/kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/src/strategies/cma/kernels.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

constexpr std::size_t kAcross = kPanel / kDoubleLanes;
// As many rows as keep the sums in registers.
constexpr std::size_t kTall = std::min<std::size_t>(12 / kAcross, 8);
constexpr std::size_t kDotRows = 3;
constexpr std::size_t kDotColumns = 4;

// out = decay out + left right, for one panel. Without kAdd, `out` is not read.
struct PanelProduct {
  const double* left;  // Element (row, k) is at left[row * left_row + k * left_depth].
  std::size_t left_row;
  std::size_t left_depth;
  const double* right;  // Rows of kPanel values.
  std::size_t depth;
  double* out;
  std::size_t out_stride;
  double decay;
  std::size_t right_stride = kPanel;
};

template <std::size_t kRows, bool kAdd, std::size_t kWide>
HWY_INLINE void Tile(const PanelProduct& p, std::size_t row) {
  constexpr std::size_t kSums = kRows * kWide;
  const auto place = [&](std::size_t s) {
    return p.out + (row + s / kWide) * p.out_stride + s % kWide * kDoubleLanes;
  };
  Doubles sums[kSums];
  HWY_UNROLL(24)
  for (std::size_t s = 0; s < kSums; ++s)
    sums[s] = kAdd ? hn::Mul(hn::LoadU(kDoubles, place(s)), hn::Set(kDoubles, p.decay))
                   : hn::Zero(kDoubles);
  const double* left = p.left + row * p.left_row;
  const double* right = p.right;
  for (std::size_t k = 0; k < p.depth; ++k, left += p.left_depth, right += p.right_stride) {
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < kSums; ++s) {
      sums[s] = hn::MulAdd(hn::Set(kDoubles, left[s / kWide * p.left_row]),
                           hn::LoadU(kDoubles, right + s % kWide * kDoubleLanes), sums[s]);
    }
  }
  HWY_UNROLL(24)
  for (std::size_t s = 0; s < kSums; ++s) hn::StoreU(sums[s], kDoubles, place(s));
}

template <bool kAdd, std::size_t kWide = kAcross>
HWY_INLINE void MultiplyPanel(const PanelProduct& p, std::size_t rows) {
  std::size_t row = 0;
  for (; row + kTall <= rows; row += kTall) Tile<kTall, kAdd, kWide>(p, row);
  for (; row + 4 <= rows; row += 4) Tile<4, kAdd, kWide>(p, row);
  for (; row + 2 <= rows; row += 2) Tile<2, kAdd, kWide>(p, row);
  if (row < rows) Tile<1, kAdd, kWide>(p, row);
}

template <bool kSquare>
HWY_INLINE void Sum(const Vectors& x, const double* weights, double* sum) {
  for (std::size_t i = 0; i < x.size; i += kPanel) {
    Doubles sums[kAcross];
    for (Doubles& one : sums) one = hn::Zero(kDoubles);
    for (std::size_t m = 0; m < x.count; ++m) {
      for (std::size_t v = 0; v < kAcross; ++v) {
        const Doubles value = hn::Load(kDoubles, x[m] + i + v * kDoubleLanes);
        sums[v] = hn::MulAdd(hn::Set(kDoubles, weights[m]), kSquare ? hn::Mul(value, value) : value,
                             sums[v]);
      }
    }
    for (std::size_t v = 0; v < kAcross; ++v)
      hn::Store(sums[v], kDoubles, sum + i + v * kDoubleLanes);
  }
}

// The same sum of long vectors. It reads them from end to end, and only those that have a weight.
HWY_INLINE void SumLong(const Vectors x, const double* weights, double* sum) {
  std::fill_n(sum, (x.size + kPanel - 1) / kPanel * kPanel, 0);
  for (std::size_t m = 0; m < x.count; ++m) {
    if (weights[m] == 0) continue;
    const Doubles weight = hn::Set(kDoubles, weights[m]);
    for (std::size_t i = 0; i < x.size; i += kDoubleLanes) {
      hn::Store(hn::MulAdd(weight, hn::Load(kDoubles, x[m] + i), hn::Load(kDoubles, sum + i)),
                kDoubles, sum + i);
    }
  }
}

// The vectors are copies, which no store can alias.
template <std::size_t kRows>
HWY_INLINE void AddAndScaleRows(const Vectors x, std::size_t first, const double* shares,
                                const Vectors directions, const double* scales, const Vectors out) {
  for (std::size_t i = 0; i < x.size; i += kDoubleLanes) {
    Doubles sums[kRows];
    for (std::size_t r = 0; r < kRows; ++r) sums[r] = hn::Load(kDoubles, x[first + r] + i);
    const double* share = shares + first;
    for (std::size_t j = 0; j < directions.count; ++j, share += x.count) {
      const Doubles direction = hn::Load(kDoubles, directions[j] + i);
      for (std::size_t r = 0; r < kRows; ++r)
        sums[r] = hn::MulAdd(hn::Set(kDoubles, share[r]), direction, sums[r]);
    }
    const Doubles scale = hn::Load(kDoubles, scales + i);
    for (std::size_t r = 0; r < kRows; ++r)
      hn::Store(hn::Mul(sums[r], scale), kDoubles, out[first + r] + i);
  }
}

// Adds the upper half to the lower, until one value is left.
template <class Tag>
HWY_INLINE double Folded(Tag /*tag*/, hn::Vec<Tag> values) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::GetLane(values);
  } else {
    const hn::Half<Tag> half;
    return Folded(half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
  }
}

// Of one panel of partial sums, folded in the same way.
HWY_INLINE double Total(const Doubles* sums) {
  Doubles parts[kAcross];
  for (std::size_t v = 0; v < kAcross; ++v) parts[v] = sums[v];
  for (std::size_t half = kAcross / 2; half > 0; half /= 2) {
    for (std::size_t v = 0; v < half; ++v) parts[v] = hn::Add(parts[v], parts[v + half]);
  }
  return Folded(kDoubles, parts[0]);
}

HWY_INLINE double DotOf(const double* a, const double* b, std::size_t size) {
  Doubles sums[kAcross];
  for (Doubles& one : sums) one = hn::Zero(kDoubles);
  for (std::size_t i = 0; i < size; i += kPanel) {
    for (std::size_t v = 0; v < kAcross; ++v) {
      const std::size_t at = i + v * kDoubleLanes;
      sums[v] = hn::MulAdd(hn::Load(kDoubles, a + at), hn::Load(kDoubles, b + at), sums[v]);
    }
  }
  return Total(sums);
}

// GCC would otherwise load the value again for each use.
HWY_INLINE Doubles InRegister(Doubles value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// The products of some vectors of `a` with some of `b`, to the bits of DotOf. A tile at the edge
// repeats the last vector.
HWY_INLINE void DotTile(const Vectors& a, const Vectors& b, std::size_t row, std::size_t column,
                        double* out) {
  const double* left[kDotRows];
  const double* right[kDotColumns];
  for (std::size_t r = 0; r < kDotRows; ++r) left[r] = a[std::min(row + r, a.count - 1)];
  for (std::size_t c = 0; c < kDotColumns; ++c) right[c] = b[std::min(column + c, b.count - 1)];
  constexpr std::size_t kProducts = kDotRows * kDotColumns;
  Doubles totals[kProducts][kAcross];
  for (std::size_t v = 0; v < kAcross; ++v) {
    Doubles sums[kProducts];
    for (Doubles& one : sums) one = hn::Zero(kDoubles);
    for (std::size_t i = 0; i < a.size; i += kPanel) {
      const std::size_t at = i + v * kDoubleLanes;
      Doubles lefts[kDotRows];
      for (std::size_t r = 0; r < kDotRows; ++r) lefts[r] = hn::Load(kDoubles, left[r] + at);
      HWY_UNROLL(4)
      for (std::size_t c = 0; c < kDotColumns; ++c) {
        const Doubles value = InRegister(hn::Load(kDoubles, right[c] + at));
        for (std::size_t r = 0; r < kDotRows; ++r)
          sums[c * kDotRows + r] = hn::MulAdd(lefts[r], value, sums[c * kDotRows + r]);
      }
    }
    for (std::size_t s = 0; s < kProducts; ++s) totals[s][v] = sums[s];
  }
  for (std::size_t s = 0; s < kProducts; ++s) {
    const std::size_t r = row + s % kDotRows;
    const std::size_t c = column + s / kDotRows;
    if (r < a.count && c < b.count) out[r * b.count + c] = Total(totals[s]);
  }
}

}  // namespace

void MultiplyAddKernel(const Strided& left, const double* right, std::size_t right_stride,
                       std::size_t depth, double decay, const Vectors& out) {
  std::size_t i = 0;
  const auto multiply = [&]<std::size_t kPanels>() HWY_ATTR {
    for (; i + (kPanels - 1) * kPanel < out.size; i += kPanels * kPanel) {
      const PanelProduct product{left.data,    left.down,  left.across, right + i,   depth,
                                 out.data + i, out.stride, decay,       right_stride};
      if (decay == 0) {
        MultiplyPanel<false, kPanels * kAcross>(product, out.count);
      } else {
        MultiplyPanel<true, kPanels * kAcross>(product, out.count);
      }
    }
  };
  // Where a panel is one vector, it would load a value for each multiplication.
  if constexpr (kAcross == 1) multiply.template operator()<3>();
  multiply.template operator()<1>();
}

void InnerProductsKernel(const Vectors& a, const Vectors& b, double* out) {
  for (std::size_t row = 0; row < a.count; row += kDotRows) {
    for (std::size_t column = a.data == b.data ? row : 0; column < b.count; column += kDotColumns)
      DotTile(a, b, row, column, out);
  }
}

void ScaleKernel(const double* x, const double* scales, std::size_t size, double* out) {
  for (std::size_t i = 0; i < size; i += kDoubleLanes)
    hn::Store(hn::Mul(hn::Load(kDoubles, x + i), hn::Load(kDoubles, scales + i)), kDoubles,
              out + i);
}

void AddAndScaleKernel(const Vectors& x, const double* shares, const Vectors& directions,
                       const double* scales, const Vectors& out) {
  std::size_t m = 0;
  for (; m + 4 <= x.count; m += 4) AddAndScaleRows<4>(x, m, shares, directions, scales, out);
  for (; m < x.count; ++m) AddAndScaleRows<1>(x, m, shares, directions, scales, out);
}

void ShiftKernel(const double* from, double factor, const double* step, std::size_t size,
                 double* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = from[i] + factor * step[i];
}

void MultiplyByTriangleKernel(const Vectors& z, const double* triangle, std::size_t first_panel,
                              std::size_t panels, const Vectors& y) {
  for (std::size_t panel = first_panel; panel < first_panel + panels; ++panel) {
    MultiplyPanel<false>(
        {z.data, z.stride, 1, triangle + PanelOffset(panel), std::min(z.size, (panel + 1) * kPanel),
         y.data + panel * kPanel, y.stride, 0},
        z.count);
  }
}

void AddOuterProductsKernel(const Vectors& y, const double* weights, double decay,
                            std::size_t first_panel, std::size_t panels, double* triangle) {
  constexpr std::size_t kDepth = 64;
  HWY_ALIGN double weighted[kDepth * kPanel];
  for (std::size_t first = 0; first < y.count; first += kDepth, decay = 1) {
    const std::size_t depth = std::min(kDepth, y.count - first);
    for (std::size_t panel = first_panel; panel < first_panel + panels; ++panel) {
      for (std::size_t m = 0; m < depth; ++m) {
        for (std::size_t i = 0; i < kPanel; i += kDoubleLanes) {
          hn::Store(hn::Mul(hn::Load(kDoubles, y[first + m] + panel * kPanel + i),
                            hn::Set(kDoubles, weights[first + m])),
                    kDoubles, weighted + m * kPanel + i);
        }
      }
      MultiplyPanel<true>(
          {y[first], 1, y.stride, weighted, depth, triangle + PanelOffset(panel), kPanel, decay},
          std::min(y.size, (panel + 1) * kPanel));
    }
  }
}

void SumVectorsKernel(const Vectors& x, const double* weights, double* sum) {
  constexpr std::size_t kLong = 256;
  x.size < kLong ? Sum<false>(x, weights, sum) : SumLong(x, weights, sum);
}
void SumSquaresKernel(const Vectors& x, const double* weights, double* sum) {
  Sum<true>(x, weights, sum);
}
double DotKernel(const double* a, const double* b, std::size_t size) { return DotOf(a, b, size); }

// Reads up to a vector past the last normal.
void SpreadKernel(const float* normals, const Vectors& z) {
  for (std::size_t m = 0; m < z.count; ++m, normals += z.size) {
    for (std::size_t i = 0; i < z.size; i += kDoubleLanes) {
      hn::Store(hn::IfThenElseZero(hn::FirstN(kDoubles, std::min(kDoubleLanes, z.size - i)),
                                   LoadWidened(normals + i)),
                kDoubles, z[m] + i);
    }
  }
}

void OrthogonalizeKernel(const Vectors& shared) {
  const Vectors z = shared;  // A copy, which no store can alias.
  double squares[kMostOrthogonal];
  for (std::size_t m = 0; m < z.count; ++m) squares[m] = DotOf(z[m], z[m], z.size);
  for (std::size_t m = 0; m < z.count; ++m) {
    const double left = DotOf(z[m], z[m], z.size);
    if (!(left > 0)) continue;
    const double inverse = 1 / left;
    for (std::size_t later = m + 1; later < z.count; ++later) {
      const Doubles share = hn::Set(kDoubles, DotOf(z[m], z[later], z.size) * inverse);
      for (std::size_t i = 0; i < z.size; i += kDoubleLanes) {
        hn::Store(
            hn::NegMulAdd(share, hn::Load(kDoubles, z[m] + i), hn::Load(kDoubles, z[later] + i)),
            kDoubles, z[later] + i);
      }
    }
    const Doubles scale = hn::Set(kDoubles, std::sqrt(squares[m] * inverse));
    for (std::size_t i = 0; i < z.size; i += kDoubleLanes)
      hn::Store(hn::Mul(scale, hn::Load(kDoubles, z[m] + i)), kDoubles, z[m] + i);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(MultiplyByTriangleKernel);
HWY_EXPORT(AddOuterProductsKernel);
HWY_EXPORT(MultiplyAddKernel);
HWY_EXPORT(InnerProductsKernel);
HWY_EXPORT(ScaleKernel);
HWY_EXPORT(ShiftKernel);
HWY_EXPORT(AddAndScaleKernel);
HWY_EXPORT(SumVectorsKernel);
HWY_EXPORT(SumSquaresKernel);
HWY_EXPORT(DotKernel);
HWY_EXPORT(SpreadKernel);
HWY_EXPORT(OrthogonalizeKernel);

void MultiplyByTriangle(const Vectors& z, const double* triangle, std::size_t first_panel,
                        std::size_t panels, const Vectors& y) {
  HWY_DYNAMIC_DISPATCH(MultiplyByTriangleKernel)(z, triangle, first_panel, panels, y);
}

void AddOuterProducts(const Vectors& y, const double* weights, double decay,
                      std::size_t first_panel, std::size_t panels, double* triangle) {
  HWY_DYNAMIC_DISPATCH(AddOuterProductsKernel)(y, weights, decay, first_panel, panels, triangle);
}

void MultiplyAdd(const Strided& left, const double* right, std::size_t right_stride,
                 std::size_t depth, double decay, const Vectors& out) {
  HWY_DYNAMIC_DISPATCH(MultiplyAddKernel)(left, right, right_stride, depth, decay, out);
}

void InnerProducts(const Vectors& a, const Vectors& b, double* out) {
  HWY_DYNAMIC_DISPATCH(InnerProductsKernel)(a, b, out);
}

void Shift(const double* from, double factor, const double* step, std::size_t size, double* out) {
  HWY_DYNAMIC_DISPATCH(ShiftKernel)(from, factor, step, size, out);
}

void Scale(const double* x, const double* scales, std::size_t size, double* out) {
  HWY_DYNAMIC_DISPATCH(ScaleKernel)(x, scales, size, out);
}

void AddAndScale(const Vectors& x, const double* shares, const Vectors& directions,
                 const double* scales, const Vectors& out) {
  HWY_DYNAMIC_DISPATCH(AddAndScaleKernel)(x, shares, directions, scales, out);
}

void SumVectors(const Vectors& x, const double* weights, double* sum) {
  HWY_DYNAMIC_DISPATCH(SumVectorsKernel)(x, weights, sum);
}

void SumSquares(const Vectors& x, const double* weights, double* sum) {
  HWY_DYNAMIC_DISPATCH(SumSquaresKernel)(x, weights, sum);
}

double Dot(const double* a, const double* b, std::size_t size) {
  return HWY_DYNAMIC_DISPATCH(DotKernel)(a, b, size);
}

void Spread(const float* normals, const Vectors& z) {
  HWY_DYNAMIC_DISPATCH(SpreadKernel)(normals, z);
}

void Orthogonalize(const Vectors& z) { HWY_DYNAMIC_DISPATCH(OrthogonalizeKernel)(z); }

}  // namespace saltus::internal
#endif
