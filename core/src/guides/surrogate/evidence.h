#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_EVIDENCE_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_EVIDENCE_H_

#include <Eigen/Core>
#include <algorithm>
#include <span>

#include "proto/src/checkpoint.h"

namespace saltus::internal {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

template <class Dense>
auto SpanOf(Dense& dense) {
  return std::span(dense.data(), static_cast<std::size_t>(dense.size()));
}
inline Vector VectorOf(std::span<const double> values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

// No model's arithmetic overflows on values up to this.
inline constexpr double kLargestModelled = 1e120;

// The latest evaluations that did not fail, from the oldest. Each has a column of places, as
// Space::Places gives them, and one of outputs.
class Evidence {
 public:
  Evidence(Index dimension, Index outputs, Index capacity)
      : places_(dimension, capacity), outputs_(outputs, capacity) {}

  void Add(const Vector& place, std::span<const double> outputs) {
    if (size_ == places_.cols()) {
      const Index dropped = (size_ + 7) / 8;
      size_ -= dropped;
      for (Matrix* table : {&places_, &outputs_})
        std::shift_left(table->data(), table->data() + table->size(), dropped * table->rows());
    }
    places_.col(size_) = place;
    outputs_.col(size_++) =
        VectorOf(outputs).cwiseMax(-kLargestModelled).cwiseMin(kLargestModelled);
  }
  void Clear() { size_ = 0; }

  Index size() const { return size_; }
  auto places() const { return places_.leftCols(size_); }
  auto outputs() const { return outputs_.leftCols(size_); }

  void Save(CheckpointWriter& checkpoint) const {
    for (const Matrix* table : {&places_, &outputs_})
      checkpoint.WriteArray(SpanOf(*table).first(size_ * table->rows()));
  }
  void Load(CheckpointReader& checkpoint, std::uint64_t size) {
    checkpoint.Require(size <= static_cast<std::uint64_t>(places_.cols()),
                       "the surrogate's points");
    size_ = static_cast<Index>(size);
    for (Matrix* table : {&places_, &outputs_})
      checkpoint.ReadWithin(SpanOf(*table).first(size_ * table->rows()), kLargestModelled);
  }

 private:
  Matrix places_;
  Matrix outputs_;
  Index size_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_EVIDENCE_H_
