#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_KERNELS_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_KERNELS_H_

#include <cstddef>
#include <span>

// The matrix products of CMA-ES. Each sum runs in a fixed order, so no SIMD target changes it.
namespace saltus::internal {

// Vectors are padded with zeros to a multiple of this, and aligned.
inline constexpr std::size_t kPanel = 8;

// A multiple of 512 bytes would put all vectors into the same few lines of the cache.
constexpr std::size_t StrideOf(std::size_t size) {
  const std::size_t padded = (size + kPanel - 1) / kPanel * kPanel;
  return padded % 64 == 0 ? padded + kPanel : padded;
}

// An upper triangle is stored as panels of kPanel columns, each row by row down to the diagonal.
constexpr std::size_t PanelOffset(std::size_t panel) {
  return kPanel * kPanel * panel * (panel + 1) / 2;
}
constexpr std::size_t PackedIndex(std::size_t row, std::size_t column) {
  return PanelOffset(column / kPanel) + row * kPanel + column % kPanel;
}

// `count` vectors of `size` values, `stride` apart.
struct Vectors {
  double* operator[](std::size_t index) const { return data + index * stride; }

  double* data;
  std::size_t count;
  std::size_t size;
  std::size_t stride;
};

// y = z U for the columns of some panels of the triangle U.
void MultiplyByTriangle(const Vectors& z, const double* triangle, std::size_t first_panel,
                        std::size_t panels, const Vectors& y);

// C = decay C + sum(weights[m] y[m]' y[m]), for some panels of the triangle C.
void AddOuterProducts(const Vectors& y, const double* weights, double decay,
                      std::size_t first_panel, std::size_t panels, double* triangle);

// A matrix that is only read. Element (row, column) is at data[row * down + column * across].
struct Strided {
  const double* data;
  std::size_t down;
  std::size_t across;
};

// out[r] = decay out[r] + sum(left(r, k) right(k)), over k below `depth`. The rows of `right` are
// `right_stride` apart, and as long as out's. Nothing needs to be aligned. With a decay of 0, `out`
// is not read.
void MultiplyAdd(const Strided& left, const double* right, std::size_t right_stride,
                 std::size_t depth, double decay, const Vectors& out);

// out[r * b.count + c] = a[r] . b[c]. If both are the same vectors, only c >= r is sure to be set.
void InnerProducts(const Vectors& a, const Vectors& b, double* out);

// out = from + factor step, rounded twice. Nothing needs to be aligned or padded.
void Shift(const double* from, double factor, const double* step, std::size_t size, double* out);

// out = x times `scales`, value by value.
void Scale(const double* x, const double* scales, std::size_t size, double* out);

// out[m] = x[m] + sum(shares[j * x.count + m] directions[j]), times `scales` value by value.
void AddAndScale(const Vectors& x, const double* shares, const Vectors& directions,
                 const double* scales, const Vectors& out);

// sum = sum(weights[m] x[m]), or the same of their squares.
void SumVectors(const Vectors& x, const double* weights, double* sum);
void SumSquares(const Vectors& x, const double* weights, double* sum);

// The dot product of two padded vectors.
double Dot(const double* a, const double* b, std::size_t size);

// Converts `normals`, which are end to end, into the vectors z.
void Spread(const float* normals, const Vectors& z);

// Makes at most z.size vectors orthogonal by Gram-Schmidt, and keeps their lengths.
void Orthogonalize(const Vectors& z);

// The most vectors that it takes.
inline constexpr std::size_t kMostOrthogonal = 32;

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_KERNELS_H_
