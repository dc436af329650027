#ifndef SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_
#define SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_

#include <cstddef>
#include <variant>

#include "base/src/simd.h"
#include "core/src/products/activation.h"

namespace saltus::internal {

// A value for each row, or zeros.
struct Biases {
  const float* values = nullptr;
};

// What the product's `out` holds already.
struct Accumulated {};

// The matrix whose element (row, column) is rows(row, column) scales(column) + added(row, column).
// `added` may be the product's `out`.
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

  std::variant<Biases, Accumulated, ScaledRows> start{};
  Activation activation = Activation::kNone;
  std::size_t lanes = SimdLanes();  // Or NarrowLanes().
};

// A product is fastest on multiples of this many vectors of columns. Six rows of them fill most of
// the registers: 32 with 16 lanes, and otherwise 16.
constexpr std::size_t TileVectors(std::size_t lanes) { return lanes == 16 ? 4 : 2; }

void Multiply(const Product& product);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_PRODUCTS_PRODUCT_H_
