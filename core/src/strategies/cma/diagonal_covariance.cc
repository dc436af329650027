#include <algorithm>
#include <cmath>

#include "base/src/arithmetic.h"
#include "core/src/strategies/cma/covariance.h"

namespace saltus::internal {
namespace {

class DiagonalCovariance final : public Covariance {
 public:
  explicit DiagonalCovariance(std::size_t dimension)
      : variances_(dimension), roots_(dimension), squares_(RoundUp(dimension, kPanel)) {}

  void Reset() override {
    std::fill(variances_.begin(), variances_.end(), 1);
    std::fill(roots_.begin(), roots_.end(), 1);
  }

  void Shape(const Vectors& z, const Vectors& y) const override {
    for (std::size_t m = 0; m < z.count; ++m)
      std::transform(roots_.begin(), roots_.end(), z[m], y[m], std::multiplies());
  }

  void Unshape(double* y) const override {
    std::transform(y, y + roots_.size(), roots_.begin(), y, std::divides());
  }

  void Update(const Vectors& y, const double* weights, double decay) override {
    SumSquares(y, weights, squares_.data());
    for (std::size_t i = 0; i < y.size; ++i) variances_[i] = decay * variances_[i] + squares_[i];
  }

  double Factorize() override {
    double condition = 1;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      if (variances_[i] > 0) {
        roots_[i] = std::sqrt(variances_[i]);
      } else {
        variances_[i] = roots_[i] * roots_[i];
        condition = INFINITY;
      }
    }
    return condition;
  }

  void Stretch(std::size_t coordinate, double factor) override {
    variances_[coordinate] *= factor * factor;
    roots_[coordinate] *= factor;
  }

  void GetDeviations(std::span<double> deviations) const override {
    std::copy(roots_.begin(), roots_.end(), deviations.begin());
  }

  bool Moves(std::span<const double> point, std::size_t column, double scale) const override {
    return point[column] + scale * roots_[column] != point[column];
  }

  void Save(CheckpointWriter& checkpoint) const override {
    checkpoint.WriteArray(variances_.span());
    checkpoint.WriteArray(roots_.span());
  }

  void Load(CheckpointReader& checkpoint) override {
    checkpoint.ReadWithin(variances_.span(), 1e280);
    checkpoint.ReadWithin(roots_.span(), 1e140);
  }

 private:
  AlignedArray<double> variances_;
  AlignedArray<double> roots_;
  AlignedArray<double> squares_;  // Scratch.
};

}  // namespace

std::unique_ptr<Covariance> MakeDiagonalCovariance(std::size_t dimension) {
  return std::make_unique<DiagonalCovariance>(dimension);
}

}  // namespace saltus::internal
