#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/src/arithmetic.h"
#include "base/src/portable_math.h"
#include "base/src/threads.h"
#include "core/src/products/spectrum.h"
#include "core/src/strategies/cma/covariance.h"

namespace saltus::internal {
namespace {

struct WeightedStep {
  std::size_t member;
  double weight;
};

// Those with at least half the average positive weight, which also take over that of the others.
// The others would cost a third of the time, and have a tenth of the weight.
std::vector<WeightedStep> HeavierSteps(std::span<const double> weights) {
  double total = 0;
  double count = 0;
  for (const double weight : weights) {
    total += std::max(weight, 0.0);
    count += weight > 0 ? 1 : 0;
  }
  std::vector<WeightedStep> steps;
  double kept = 0;
  for (std::size_t m = 0; m < weights.size(); ++m) {
    if (!(weights[m] > total / count / 2)) continue;
    steps.push_back({m, weights[m]});
    kept += weights[m];
  }
  for (WeightedStep& step : steps) step.weight *= total / kept;
  return steps;
}

// C = D (I + sum(gains[j] v_j v_j')) D, with a diagonal D and a few orthonormal directions v_j. An
// update is that of a full covariance, projected back onto this form, as in VkD-CMA (Akimoto and
// Hansen, GECCO 2016).
class LimitedCovariance final : public Covariance {
 public:
  LimitedCovariance(std::size_t dimension, int threads)
      : size_(dimension),
        stride_(StrideOf(dimension)),
        count_(std::min(kLimitedDirections, dimension - 1)),
        threads_(threads),
        gains_(count_),
        rows_((count_ + kLimitedSteps) * stride_),
        scales_(stride_),
        variances_(stride_),
        scratch_(stride_) {}

  void Reset() override {
    std::fill(rows_.begin(), rows_.end(), 0);
    std::fill(gains_.begin(), gains_.end(), 0);
    std::fill_n(scales_.begin(), size_, 1);
    std::fill_n(variances_.begin(), size_, 1);
  }

  // A = D (I + sum((sqrt(1 + gains[j]) - 1) v_j v_j')).
  void Shape(const Vectors& z, const Vectors& y) const override {
    double* const along = SumOverSlices(count_ * z.count, [&](Slice slice, double* out) {
      InnerProducts(slice.Of(Rows(count_)), slice.Of(z), out);
    });
    for (std::size_t j = 0; j < count_; ++j) {
      const double stretch = std::sqrt(1 + gains_[j]) - 1;
      for (std::size_t m = 0; m < z.count; ++m) along[j * z.count + m] *= stretch;
    }
    OverSlices(count_ * z.count, [&](Slice slice) {
      AddAndScale(slice.Of(z), along, slice.Of(Rows(count_)), &scales_[slice.begin], slice.Of(y));
    });
  }

  void Unshape(double* y) const override {
    std::transform(y, y + size_, scales_.begin(), y, std::divides());
    for (std::size_t j = 0; j < count_; ++j) {
      const double* const v = Rows(count_)[j];
      const double along = (1 / std::sqrt(1 + gains_[j]) - 1) * Dot(v, y, size_);
      for (std::size_t i = 0; i < size_; ++i) y[i] += along * v[i];
    }
  }

  // The steps are taken a few at a time, so that the cost is linear in their number too.
  void Update(const Vectors& y, const double* weights, double decay) override {
    const std::vector<WeightedStep> steps = HeavierSteps({weights, y.count});
    // The projection needs something of the old covariance to stand for all other directions.
    decay = std::max(decay, kLeastDecay);
    for (std::size_t first = 0; first < steps.size(); first += kLimitedSteps, decay = 1) {
      const std::size_t count = std::min(kLimitedSteps, steps.size() - first);
      Project(y, std::span(steps).subspan(first, count), decay);
    }
  }

  double Factorize() override { return 1 + (count_ > 0 ? gains_[0] : 0); }
  void Stretch(std::size_t coordinate, double factor) override { scales_[coordinate] *= factor; }

  void GetDeviations(std::span<double> deviations) const override {
    for (std::size_t i = 0; i < size_; ++i) deviations[i] = scales_[i] * std::sqrt(variances_[i]);
  }

  bool Moves(std::span<const double> point, std::size_t column, double scale) const override {
    return point[column] + scale * scales_[column] != point[column];
  }

  void Save(CheckpointWriter& checkpoint) const override {
    for (const auto* vector : {&scales_, &variances_})
      checkpoint.WriteArray(vector->span().first(size_));
    checkpoint.WriteArray(std::span(gains_));
    for (std::size_t j = 0; j < count_; ++j)
      checkpoint.WriteArray(std::span(Rows(count_)[j], size_));
  }

  void Load(CheckpointReader& checkpoint) override {
    for (auto* vector : {&scales_, &variances_})
      checkpoint.ReadWithin(vector->span().first(size_), 1e140);
    checkpoint.ReadWithin(gains_, kLargestGain);
    checkpoint.Require(std::ranges::all_of(gains_, [](double gain) { return gain >= 0; }),
                       "the covariance");
    for (std::size_t j = 0; j < count_; ++j) checkpoint.ReadWithin({Rows(count_)[j], size_}, 1e10);
  }

 private:
  // So many values of every vector fit the cache. Sums are split here on any number of threads.
  static constexpr std::size_t kSlice = 512;
  static constexpr double kProductsWorthAThread = 2e5;
  static constexpr double kLeastDecay = 1e-12;
  // Beyond this, rounding would swamp all other directions.
  static constexpr double kLargestGain = 1e15;

  struct Slice {
    Vectors Of(const Vectors& whole) const {
      return {whole.data + begin, whole.count, end - begin, whole.stride};
    }

    std::size_t begin;
    std::size_t end;
  };

  // The directions, and then the steps of an update as D sees them.
  Vectors Rows(std::size_t count) const { return {rows_.data(), count, size_, stride_}; }

  void Project(const Vectors& y, std::span<const WeightedStep> steps, double decay) {
    const std::size_t count = count_ + steps.size();
    // Between the two D, the update gives decay I + sum(shares[r] row_r row_r').
    std::vector<double> shares;
    shares.reserve(count);
    for (const double gain : gains_) shares.push_back(decay * gain);
    for (const WeightedStep& step : steps) shares.push_back(step.weight);
    const double* const products = SumOverSlices(count * count, [&](Slice slice, double* out) {
      const Vectors rows = slice.Of(Rows(count));
      for (std::size_t i = slice.begin; i < slice.end; ++i) scratch_[i] = 1 / scales_[i];
      for (std::size_t r = count_; r < count; ++r)
        Scale(y[steps[r - count_].member] + slice.begin, &scratch_[slice.begin], rows.size,
              rows[r]);
      InnerProducts(rows, rows, out);
      SumSquares(rows, shares.data(), &scratch_[slice.begin]);
    });

    const auto size = static_cast<Eigen::Index>(count);
    const Eigen::VectorXd roots =
        Eigen::Map<const Eigen::VectorXd>(shares.data(), size).cwiseSqrt();
    const Spectrum spectrum(roots.asDiagonal() *
                            Eigen::Map<const Eigen::MatrixXd>(products, size, size) *
                            roots.asDiagonal());
    if (!spectrum.values.allFinite()) return;
    // What the directions cannot keep is shared among all the others.
    const double dropped = spectrum.values.head(std::ssize(steps)).cwiseMax(0).sum();
    const double others = dropped / static_cast<double>(size_ - count_);
    Eigen::MatrixXd mixture = Eigen::MatrixXd::Zero(size, static_cast<Eigen::Index>(count_));
    for (Eigen::Index j = 0; j < mixture.cols(); ++j) {
      const double value = spectrum.values[size - 1 - j];
      const bool kept = value > others && value > spectrum.values[size - 1] / kLargestGain;
      gains_[j] = kept ? std::min((value - others) / (decay + others), kLargestGain) : 0;
      if (kept)
        mixture.col(j) = roots.cwiseProduct(spectrum.vectors.col(size - 1 - j)) / std::sqrt(value);
    }

    OverSlices(count * count_, [&](Slice slice) {
      std::array<double, kLimitedDirections * kSlice> mixed;  // NOLINT(*-member-init)
      const Vectors directions = slice.Of(Rows(count_));
      MultiplyAdd({mixture.data(), count, 1}, directions.data, stride_, count, 0,
                  {mixed.data(), count_, directions.size, kSlice});
      for (std::size_t j = 0; j < count_; ++j)
        std::copy_n(&mixed[j * kSlice], directions.size, directions[j]);
      // D keeps the diagonal of the full update.
      SumSquares(directions, gains_.data(), &variances_[slice.begin]);
      for (std::size_t i = slice.begin; i < slice.end; ++i) {
        variances_[i] += 1;
        scales_[i] *= std::sqrt((decay + scratch_[i]) / variances_[i]);
      }
    });
  }

  // `products` for each value tell how many threads the work is worth.
  void OverSlices(std::size_t products, FunctionRef<void(Slice)> work) const {
    const int threads =
        ThreadsWorthWaking(threads_, static_cast<double>(products * size_), kProductsWorthAThread);
    ParallelShares(threads, size_, kSlice, [&](std::size_t begin, std::size_t end) {
      for (; begin < end; begin += kSlice) work({begin, std::min(begin + kSlice, end)});
    });
  }

  // Adds up the `count` values that each slice writes.
  double* SumOverSlices(std::size_t count, FunctionRef<void(Slice, double*)> work) const {
    partial_.resize(DivideUp(size_, kSlice) * count);
    OverSlices(count,
               [&](Slice slice) { work(slice, partial_.data() + slice.begin / kSlice * count); });
    for (std::size_t at = count; at < partial_.size(); at += count) {
      for (std::size_t i = 0; i < count; ++i) partial_[i] += partial_[at + i];
    }
    return partial_.data();
  }

  std::size_t size_;
  std::size_t stride_;
  std::size_t count_;  // Of the directions.
  int threads_;
  std::vector<double> gains_;          // From the largest.
  mutable AlignedArray<double> rows_;  // Kernels take only vectors that could be written.
  AlignedArray<double> scales_;
  AlignedArray<double> variances_;  // The diagonal of the matrix between the two D.
  AlignedArray<double> scratch_;
  mutable std::vector<double> partial_;
};

}  // namespace

std::unique_ptr<Covariance> MakeLimitedCovariance(std::size_t dimension, int threads) {
  return std::make_unique<LimitedCovariance>(dimension, threads);
}

}  // namespace saltus::internal
