// How a Gaussian is moved from outside: by a prior, a guide, or a strategy that holds it.

#include <algorithm>
#include <cmath>

#include "core/src/strategies/cma/gaussian.h"

namespace saltus::internal {

// As in warm-starting CMA-ES (arXiv 2012.06932), but the added variance falls as the points grow
// in number, and stays wide where they leave something untried.
void Gaussian::Adopt(const Experience& experience) {
  if (space_.axes() == 0) return;
  const auto n = static_cast<double>(size_);
  const auto elite = static_cast<double>(experience.elite.size());
  const double doubt = 1 / (1 + static_cast<double>(experience.count) / (2 * n));
  const double least = sigma_ * std::max(doubt * doubt, 1e-6);
  std::copy_n(experience.elite[0].begin(), size_, mean_.begin());
  double variance = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    deviations_[i] = std::max(least, sigma_ * experience.breadth[i]);
    variance += deviations_[i] * deviations_[i] / n;
    for (const std::vector<double>& point : experience.elite)
      variance += (point[i] - mean_[i]) * (point[i] - mean_[i]) / (n * elite);
  }
  sigma_ = std::sqrt(variance);
  for (std::size_t i = 0; i < size_; ++i) covariance_->Stretch(i, deviations_[i] / sigma_);
  const double weight = 1 / elite;
  for (const std::vector<double>& point : experience.elite) {
    for (std::size_t i = 0; i < size_; ++i) y_[i] = (point[i] - mean_[i]) / sigma_;
    covariance_->Update(Steps(1), &weight, 1);
  }
  covariance_->Factorize();
  KeepSpreadsInRange();
}

bool Gaussian::Narrow(std::span<const double> mean, double factor) {
  if (sigma_ * factor < kSmallestScale) return false;
  std::copy_n(mean.begin(), size_, mean_.begin());
  sigma_ *= factor;
  KeepSpreadsInRange();
  return true;
}

void Gaussian::Resume(std::span<const double> mean, double sigma) {
  std::copy_n(mean.begin(), size_, mean_.begin());
  sigma_ = std::clamp(sigma, kSmallestScale, 1 / kSmallestScale);
  std::fill(sigma_path_.begin(), sigma_path_.end(), 0);
  std::fill_n(path(), size_, 0);
  path_variance_ = 0;
  KeepSpreadsInRange();
}

void Gaussian::SetPopulation(std::size_t population) {
  if (population == population_) return;
  std::copy_n(path(), size_, step_.begin());
  Resize(population);
  std::copy_n(step_.begin(), size_, path());
}

void Gaussian::Widen(double factor, double growth) {
  if (space_.axes() == 0) return;
  double wanted = factor * sigma_;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    wanted = std::min(wanted, (axis.takes_unit() ? growth : 1) * config_.sigma() / deviations_[i]);
  });
  sigma_ = std::max(sigma_, wanted);
}

std::vector<double> Gaussian::Spreads() const {
  std::vector<double> spreads(size_);
  for (std::size_t i = 0; i < size_; ++i) spreads[i] = ScaleOf(i) * deviations_[i];
  return spreads;
}

void Gaussian::Whiten(std::span<double> step) {
  for (std::size_t i = 0; i < size_; ++i) step_[i] = step[i] / ScaleOf(i);
  covariance_->Unshape(step_.data());
  std::copy_n(step_.begin(), size_, step.begin());
}

// Hansen, "Injecting external solutions into CMA-ES" (arXiv 1110.4181).
void Gaussian::Clip(double* y, double* z) const {
  std::copy_n(y, size_, z);
  covariance_->Unshape(z);
  const auto n = static_cast<double>(size_);
  const double share = (std::sqrt(n) + 2 * n / (n + 2)) / std::sqrt(Dot(z, z, size_));
  for (std::size_t i = 0; i < size_ && !(share >= 1); ++i) {
    y[i] = share > 0 ? share * y[i] : 0;
    z[i] = share > 0 ? share * z[i] : 0;
  }
}

void Gaussian::Inject(std::size_t member, std::span<const double> coordinates) {
  double* const y = &y_[member * stride_];
  for (std::size_t i = 0; i < size_; ++i) y[i] = (coordinates[i] - mean_[i]) / ScaleOf(i);
  Clip(y, Normals()[member]);
}

void Gaussian::Describe(std::size_t member, CmaDraft& draft) const {
  std::ranges::copy(mean(), draft.origin.begin());
  std::copy_n(&z_[member * stride_], size_, draft.normal.begin());
  std::copy_n(&y_[member * stride_], size_, draft.step.begin());
}

// A late member's whole way from today's mean points back along the mean's last moves, which
// shrinks sigma. Its own step alone repeats those moves, which overshoots. So it counts as its own
// step and a share of the way back: one share for the mean, and one for the paths and covariance.
void Gaussian::Adopt(std::size_t member, const CmaDraft& draft, std::int64_t age) {
  constexpr double kShareForMean = 0.6;
  constexpr double kShareForShape = 0.5;
  if (lags_.size() != z_.size()) lags_ = AlignedArray<double>(z_.size());
  double* const y = &y_[member * stride_];
  double* const z = Normals()[member];
  ages_.resize(population_);
  ages_[member] = static_cast<double>(age);
  double* const lag = &lags_[member * stride_];
  if (age == 0 || space_.axes() == 0) {
    std::ranges::copy(draft.step, y);
    std::ranges::copy(draft.normal, z);
    std::fill_n(lag, size_, 0);
    return;
  }
  const auto write = [&](double share, double* step) {
    space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
      // A part of the way would be another integer than the one that was scored.
      step[i] = axis.range().integer
                    ? (draft.coordinates[i] - mean_[i]) / ScaleOf(i)
                    : draft.step[i] + share * (draft.origin[i] - mean_[i]) / sigma_;
    });
    Clip(step, z);
  };
  write(kShareForMean, lag);
  write(kShareForShape / static_cast<double>(age * age), y);
  for (std::size_t i = 0; i < size_; ++i) lag[i] -= y[i];
}

// Updates that learn faster than their effect can be seen would swing ever wider.
double Gaussian::Lateness() const {
  std::vector<double> ages = ages_;
  std::ranges::sort(ages);
  const double most = 3 * ages[ages.size() / 2];  // One straggler says little.
  double sum = 0;
  for (const double age : ages) sum += std::min(age, most);
  return std::max(sum / static_cast<double>(ages.size()) * rates_.c_sigma, 1.0);
}

void Gaussian::Reshape(std::span<const double> mean, std::span<const double> steps) {
  double squares = 0;
  for (const double value : steps) squares += value * value;
  const double sigma = std::sqrt(squares / static_cast<double>(size_));
  Restart(mean, std::clamp(sigma, kSmallestScale, 1 / kSmallestScale), population_);
  constexpr double kWeight = 1;
  for (std::size_t m = 0; m < size_ && sigma == sigma_; ++m) {
    for (std::size_t i = 0; i < size_; ++i) y_[i] = steps[m * size_ + i] / sigma_;
    covariance_->Update(Steps(1), &kWeight, m == 0 ? 0 : 1);
  }
  covariance_->Factorize();
  KeepSpreadsInRange();
}

}  // namespace saltus::internal
