#ifndef SALTUS_TASKS_SRC_TABLE_ROWS_H_
#define SALTUS_TASKS_SRC_TABLE_ROWS_H_

#include <cstdint>
#include <span>

#include "base/src/memory.h"

namespace saltus::internal {

// Rows as the kernels read them: in blocks, with a row in each SIMD lane.
class Rows {
 public:
  static constexpr std::size_t kBlockRows = 64;

  // Feature i of its row r is at features[i * stride + r]. Lanes from `size` on hold finite values.
  struct Block {
    const float* features;
    const float* targets;  // A class's index, or a standardised number.
    std::size_t stride;
    std::size_t size;
  };

  Rows() = default;
  Rows(std::size_t size, std::size_t features);

  std::size_t size() const { return size_; }
  std::size_t features() const { return features_; }
  std::size_t blocks() const;
  Block block(std::size_t index) const;
  double bytes() const { return static_cast<double>(values_.span().size_bytes()); }

  // Column features() is the target.
  float& at(std::size_t row, std::size_t column) { return values_[Place(row) + column * stride_]; }
  // Fills every row, from those of `source` with these indices.
  void Gather(const Rows& source, std::span<const std::uint32_t> indices);

 private:
  std::size_t Place(std::size_t row) const {
    return row / kBlockRows * (features_ + 1) * stride_ + row % kBlockRows;
  }

  std::size_t size_ = 0;
  std::size_t features_ = 0;
  std::size_t stride_ = 0;
  AlignedArray<float> values_;
};

// The rows of one generation or step: all, or a seeded choice.
class Batches {
 public:
  // A `size` of 0 means all.
  Batches(const Rows& rows, std::size_t size);

  void Draw(std::uint64_t seed, std::int64_t step);
  const Rows& current() const { return drawn_.size() > 0 ? drawn_ : all_; }

 private:
  const Rows& all_;
  Rows drawn_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_ROWS_H_
