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

// out = decay out + left right, for one panel. Without kAdd, `out` is not read.
struct PanelProduct {
  const double* left;  // Element (row, k) is at left[row * left_row + k * left_depth].
  std::size_t left_row;
  std::size_t left_depth;
  const double* right;  // Rows of kPanel values, end to end.
  std::size_t depth;
  double* out;
  std::size_t out_stride;
  double decay;
};

template <std::size_t kRows, bool kAdd>
HWY_INLINE void Tile(const PanelProduct& p, std::size_t row) {
  constexpr std::size_t kSums = kRows * kAcross;
  const auto place = [&](std::size_t s) {
    return p.out + (row + s / kAcross) * p.out_stride + s % kAcross * kDoubleLanes;
  };
  Doubles sums[kSums];
  HWY_UNROLL(16)
  for (std::size_t s = 0; s < kSums; ++s)
    sums[s] = kAdd ? hn::Mul(hn::Load(kDoubles, place(s)), hn::Set(kDoubles, p.decay))
                   : hn::Zero(kDoubles);
  const double* left = p.left + row * p.left_row;
  const double* right = p.right;
  for (std::size_t k = 0; k < p.depth; ++k, left += p.left_depth, right += kPanel) {
    HWY_UNROLL(16)
    for (std::size_t s = 0; s < kSums; ++s) {
      sums[s] = hn::MulAdd(hn::Set(kDoubles, left[s / kAcross * p.left_row]),
                           hn::Load(kDoubles, right + s % kAcross * kDoubleLanes), sums[s]);
    }
  }
  HWY_UNROLL(16)
  for (std::size_t s = 0; s < kSums; ++s) hn::Store(sums[s], kDoubles, place(s));
}

template <bool kAdd>
HWY_INLINE void MultiplyPanel(const PanelProduct& p, std::size_t rows) {
  std::size_t row = 0;
  for (; row + kTall <= rows; row += kTall) Tile<kTall, kAdd>(p, row);
  for (; row + 4 <= rows; row += 4) Tile<4, kAdd>(p, row);
  for (; row + 2 <= rows; row += 2) Tile<2, kAdd>(p, row);
  if (row < rows) Tile<1, kAdd>(p, row);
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

HWY_INLINE double DotOf(const double* a, const double* b, std::size_t size) {
  Doubles sums[kAcross];
  for (Doubles& one : sums) one = hn::Zero(kDoubles);
  for (std::size_t i = 0; i < size; i += kPanel) {
    for (std::size_t v = 0; v < kAcross; ++v) {
      const std::size_t at = i + v * kDoubleLanes;
      sums[v] = hn::MulAdd(hn::Load(kDoubles, a + at), hn::Load(kDoubles, b + at), sums[v]);
    }
  }
  HWY_ALIGN double p[kPanel];
  for (std::size_t v = 0; v < kAcross; ++v) hn::Store(sums[v], kDoubles, p + v * kDoubleLanes);
  return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
}

}  // namespace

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
  Sum<false>(x, weights, sum);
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
