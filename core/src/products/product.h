#ifndef SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_
#define SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_

#include <cstddef>

#include "base/src/simd.h"
#include "core/src/products/activation.h"

namespace saltus::internal {

// The matrix whose element (row, column) is rows(row, column) scales(column) + added(row, column).
struct ScaledRows {
  const float* rows = nullptr;
  std::size_t stride = 0;
  const float* scales = nullptr;
  const float* added = nullptr;
  std::size_t added_stride = 0;
};

// out = activation(start + left right), for `rows` rows of `columns` floats. Each sum runs in the
// order of `depth`, so no SIMD target changes it.
struct Product {
  // Element (row, k) is at left[row * left_row + k * left_depth].
  const float* left;
  std::size_t left_row;
  std::size_t left_depth;
  // These two have aligned rows, `stride` floats apart. `columns` is a multiple of the lanes.
  const float* right;
  float* out;
  std::size_t stride;

  std::size_t rows;
  std::size_t depth;
  std::size_t columns;

  // The start is a value for each row, or else what `out` holds if `accumulate`, or else zero.
  const float* bias = nullptr;
  bool accumulate = false;
  Activation activation = Activation::kNone;
  std::size_t lanes = SimdLanes();  // Or NarrowLanes().
  ScaledRows scaled{};              // If it has rows, it is the start. It may add `out` itself.
};

// A product is fastest on multiples of this many vectors of columns. Six rows of them fill most of
// the registers: 32 with 16 lanes, and otherwise 16.
constexpr std::size_t TileVectors(std::size_t lanes) { return lanes == 16 ? 4 : 2; }

void Multiply(const Product& product);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_
