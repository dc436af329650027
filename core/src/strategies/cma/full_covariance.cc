#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/src/arithmetic.h"
#include "base/src/threads.h"
#include "core/src/products/spectrum.h"
#include "core/src/strategies/cma/covariance.h"

namespace saltus::internal {
namespace {

// A is the Cholesky factor (Krause et al. 2016), which costs a tenth of an eigendecomposition. Both
// matrices are packed upper triangles, so A is kept transposed.
class FullCovariance final : public Covariance {
 public:
  FullCovariance(std::size_t dimension, int threads)
      : size_(dimension),
        panels_(DivideUp(dimension, kPanel)),
        threads_(threads),
        matrix_(PanelOffset(panels_)),
        factor_(PanelOffset(panels_)),
        dense_(dimension * dimension) {
    FixEigensBlocks();
    ListFewEntries();
  }

  void Reset() override {
    for (AlignedArray<double>* triangle : {&matrix_, &factor_}) {
      std::fill(triangle->begin(), triangle->end(), 0);
      for (std::size_t i = 0; i < size_; ++i) (*triangle)[PackedIndex(i, i)] = 1;
    }
  }

  void Shape(const Vectors& z, const Vectors& y) const override {
    OverPanels(z.count, [&](std::size_t first, std::size_t count) {
      MultiplyByTriangle(z, factor_.data(), first, count, y);
    });
  }

  void Unshape(double* y) const override {
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < i; ++j) y[i] -= factor_[PackedIndex(j, i)] * y[j];
      y[i] /= factor_[PackedIndex(i, i)];
    }
  }

  void Update(const Vectors& y, const double* weights, double decay) override {
    OverPanels(y.count, [&](std::size_t first, std::size_t count) {
      AddOuterProducts(y, weights, decay, first, count, matrix_.data());
    });
  }

  double Factorize() override {
    Unpack(matrix_);
    Eigen::Ref<Eigen::MatrixXd> dense = Lower();
    // An LLT object would also compute a norm, which counts in a small dimension.
    if (!Eigen::LLT<decltype(dense)>::Traits::inplace_decomposition(dense) ||
        !dense.diagonal().allFinite()) {
      Restore();
      return INFINITY;
    }
    Pack(factor_);
    double condition = 1;
    for (std::size_t i = 0; i < size_; ++i) {
      const double pivot = factor_[PackedIndex(i, i)];
      condition = std::max(condition, matrix_[PackedIndex(i, i)] / (pivot * pivot));
    }
    return condition;
  }

  void Stretch(std::size_t coordinate, double factor) override {
    for (std::size_t i = 0; i <= coordinate; ++i) {
      factor_[PackedIndex(i, coordinate)] *= factor;
      matrix_[PackedIndex(i, coordinate)] *= factor;
    }
    for (std::size_t i = coordinate; i < size_; ++i) matrix_[PackedIndex(coordinate, i)] *= factor;
  }

  void GetDeviations(std::span<double> deviations) const override {
    for (std::size_t i = 0; i < size_; ++i) deviations[i] = std::sqrt(matrix_[PackedIndex(i, i)]);
  }

  bool Moves(std::span<const double> point, std::size_t column, double scale) const override {
    for (std::size_t i = column; i < size_; ++i) {
      if (point[i] + scale * factor_[PackedIndex(column, i)] != point[i]) return true;
    }
    return false;
  }

  void Save(CheckpointWriter& checkpoint) const override {
    checkpoint.WriteArray(matrix_.span());
    checkpoint.WriteArray(factor_.span());
  }

  void Load(CheckpointReader& checkpoint) override {
    checkpoint.ReadWithin(matrix_.span(), 1e280);
    checkpoint.ReadWithin(factor_.span(), 1e140);
  }

 private:
  using Dense = Eigen::Map<Eigen::MatrixXd>;

  // The scratch matrix, of which only the lower triangle counts.
  Dense Lower() {
    return {dense_.data(), static_cast<Eigen::Index>(size_), static_cast<Eigen::Index>(size_)};
  }

  // Calls copy(packed index, dense index) for each entry of a triangle.
  template <class Copy>
  void ForEachEntry(Copy copy) const {
    for (const auto& [packed, dense] : few_entries_) copy(packed, dense);
    if (!few_entries_.empty()) return;
    for (std::size_t first = 0; first < size_; first += kPanel) {
      const std::size_t end = std::min(first + kPanel, size_);
      for (std::size_t row = 0, packed = PackedIndex(0, first); row < end;
           ++row, packed += kPanel) {
        for (std::size_t column = std::max(row, first); column < end; ++column)
          copy(packed + column - first, row * size_ + column);
      }
    }
  }
  // The rows of a small triangle are too short for a loop of their own.
  void ListFewEntries() {
    for (std::size_t row = 0; row < size_ && size_ <= 4 * kPanel; ++row) {
      for (std::size_t column = row; column < size_; ++column)
        few_entries_.emplace_back(PackedIndex(row, column), row * size_ + column);
    }
  }
  void Unpack(const AlignedArray<double>& triangle) {
    ForEachEntry([&](std::size_t packed, std::size_t dense) { dense_[dense] = triangle[packed]; });
  }
  void Pack(AlignedArray<double>& triangle) const {
    ForEachEntry([&](std::size_t packed, std::size_t dense) { triangle[packed] = dense_[dense]; });
  }

  // C = A A', as the sum over the columns of A.
  void Restore() {
    const std::size_t stride = panels_ * kPanel;
    AlignedArray<double> column(stride);
    constexpr double kWeight = 1;
    for (std::size_t j = 0; j < size_; ++j) {
      for (std::size_t i = 0; i < size_; ++i) column[i] = i < j ? 0 : factor_[PackedIndex(j, i)];
      AddOuterProducts({column.data(), 1, size_, stride}, &kWeight, j == 0 ? 0 : 1, 0, panels_,
                       matrix_.data());
    }
  }

  // Calls work(first, count) for all panels, on threads if so many vectors are worth it.
  void OverPanels(std::size_t vectors, FunctionRef<void(std::size_t, std::size_t)> work) const {
    constexpr double kProductsWorthAThread = 2e5;
    const int threads = ThreadsWorthWaking(
        threads_, static_cast<double>(vectors) * static_cast<double>(matrix_.size()),
        kProductsWorthAThread);
    if (threads == 1) return work(0, panels_);
    // Equal areas, and the same for a thread in every call.
    const auto bound = [&](std::size_t share) {
      return static_cast<std::size_t>(static_cast<double>(panels_) *
                                      std::sqrt(static_cast<double>(share) / threads));
    };
    ParallelShares(threads, threads, 1, [&](std::size_t begin, std::size_t end) {
      work(bound(begin), bound(end) - bound(begin));
    });
  }

  std::size_t size_;
  std::size_t panels_;
  int threads_;
  AlignedArray<double> matrix_;
  AlignedArray<double> factor_;
  AlignedArray<double> dense_;
  std::vector<std::pair<std::uint16_t, std::uint16_t>> few_entries_;
};

}  // namespace

std::unique_ptr<Covariance> MakeFullCovariance(std::size_t dimension, int threads) {
  return std::make_unique<FullCovariance>(dimension, threads);
}

}  // namespace saltus::internal
