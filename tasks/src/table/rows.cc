#include "tasks/src/table/rows.h"

#include <algorithm>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "core/src/noise/choice.h"

namespace saltus::internal {

Rows::Rows(std::size_t size, std::size_t features)
    : size_(size),
      features_(features),
      stride_(std::min(kBlockRows, RoundUp(size, kMaxLanes))),
      values_(blocks() * (features + 1) * stride_) {}

std::size_t Rows::blocks() const { return DivideUp(size_, kBlockRows); }

Rows::Block Rows::block(std::size_t index) const {
  const float* const first = &values_[Place(index * kBlockRows)];
  return {first, first + features_ * stride_, stride_,
          std::min(kBlockRows, size_ - index * kBlockRows)};
}

void Rows::Gather(const Rows& source, std::span<const std::uint32_t> indices) {
  for (std::size_t row = 0; row < size_; ++row) {
    const float* const from = &source.values_[source.Place(indices[row])];
    float* const to = &values_[Place(row)];
    for (std::size_t i = 0; i <= features_; ++i) to[i * stride_] = from[i * source.stride_];
  }
}

Batches::Batches(const Rows& rows, std::size_t size)
    : all_(rows), drawn_(size < rows.size() ? size : 0, rows.features()) {}

void Batches::Draw(std::uint64_t seed, std::int64_t step) {
  if (drawn_.size() == 0) return;
  drawn_.Gather(all_, ChooseDistinct({seed, Purpose::kBatch, static_cast<std::uint64_t>(step)},
                                     Low(drawn_.size()), Low(all_.size())));
}

}  // namespace saltus::internal
