// Numbers in brackets are equations of Hansen's tutorial (arXiv 1604.00772, version 2).
#include "core/src/strategies/cma/gaussian.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/noise/noise.h"

namespace saltus::internal {
namespace {

using Record = pb::CmaRecord;

constexpr Ending kTolX{StopReason::kConverged, "tol_x"};
constexpr Ending kNoEffectCoord{StopReason::kConverged, "no_effect_coord"};
constexpr Ending kNoEffectAxis{StopReason::kConverged, "no_effect_axis"};
constexpr Ending kConditionCov{StopReason::kIllConditioned, "condition_cov"};
constexpr Ending kTolXUp{StopReason::kDiverged, "tol_x_up"};

constexpr double kLargestGrowth = 1e12;

std::unique_ptr<Covariance> MakeCovariance(const pb::CmaEsConfig& config, std::size_t size,
                                           int threads) {
  if (config.covariance() == pb::CmaEsConfig::FULL) return MakeFullCovariance(size, threads);
  if (config.covariance() == pb::CmaEsConfig::DIAGONAL) return MakeDiagonalCovariance(size);
  return MakeLimitedCovariance(size, threads);
}

// The q with P(|z| > q) = chance, on a grid so coarse that no C library's rounding moves it.
double TwoSidedQuantile(double chance) {
  double quantile = 1;
  while (std::erfc(quantile / std::numbers::sqrt2) > chance) quantile += 1.0 / 64;
  return quantile;
}

}  // namespace

Gaussian::Gaussian(const pb::Config& config, const Space& space, std::span<const double> start)
    : config_(config.cma_es()),
      space_(space),
      start_(start),
      revision_(config.revision()),
      size_(std::max<std::size_t>(space.axes(), 1)),
      stride_(StrideOf(size_)),
      threads_(ThreadBudget(config.threads())),
      rates_(config_, size_, config.population()),
      mean_(size_),
      covariance_(MakeCovariance(config_, size_, threads_)),
      sigma_path_(stride_),
      widening_(space.has_integers() && revision_ >= 2 ? size_ : 0),
      deviations_(size_),
      step_(stride_) {
  ApplySimdCap();
}

double Gaussian::Bytes(const pb::CmaEsConfig& config, double dimension, double population) {
  const double padded = dimension + 2 * kPanel;
  double matrices = config.covariance() == pb::CmaEsConfig::FULL ? 2 * padded * padded : 0;
  if (config.covariance() == pb::CmaEsConfig::LIMITED) {
    const double rows = kLimitedDirections + kLimitedSteps;
    matrices = rows * (padded + (population + rows) * (1 + dimension / 512));
  }
  return sizeof(double) * (matrices + (2.5 * population + 9) * padded + 3 * population);
}

void Gaussian::Resize(std::size_t population) {
  population_ = population;
  // The old arrays go first, so that the two sizes are never held together.
  z_ = {};
  y_ = {};
  normals_ = {};
  z_ = AlignedArray<double>(population * stride_);
  y_ = AlignedArray<double>((population + 1) * stride_);
  normals_ = AlignedArray<float>(RoundUp(population * size_ + kPanel, kNoiseBlock));
  mean_weights_.resize(population);
  covariance_weights_.resize(population + 1);
  if (space_.has_integers())
    margin_ = TwoSidedQuantile(1 / static_cast<double>(population * size_));
}

void Gaussian::Restart(std::span<const double> mean, double sigma, std::size_t population) {
  Resize(population);
  std::copy_n(mean.begin(), size_, mean_.begin());
  sigma_ = sigma;
  covariance_->Reset();
  std::fill(sigma_path_.begin(), sigma_path_.end(), 0);
  path_variance_ = 0;
  updates_ = 0;
  condition_ = 1;
  std::fill(widening_.begin(), widening_.end(), 1);
  KeepSpreadsInRange();
}

double Gaussian::SizeOfStart(std::size_t i, const Axis& axis) const {
  const bool tells = revision_ >= 2 && start_[i] != 0 && !axis.range().log && !axis.range().integer;
  return tells ? std::abs(start_[i]) : INFINITY;
}

bool Gaussian::DwarfsTheStart() const {
  constexpr double kFarWider = 30;
  bool dwarfs = false;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    dwarfs |= sigma_ * deviations_[i] > kFarWider * SizeOfStart(i, axis);
  });
  return dwarfs;
}

void Gaussian::Draw(const Stream& noise) {
  constexpr double kNormalsWorthAThread = 20000;
  const Vectors z = Normals();
  const int threads =
      ThreadsWorthWaking(threads_, static_cast<double>(normals_.size()), kNormalsWorthAThread);
  if (threads == 1) {
    DrawNoise(noise, 0, normals_.span());
    Spread(normals_.data(), z);
  } else {
    ParallelShares(threads, normals_.size(), kNoiseBlock, [&](std::size_t begin, std::size_t end) {
      DrawNoise(noise, begin, normals_.span().subspan(begin, end - begin));
    });
    ParallelShares(threads, population_, 1, [&](std::size_t begin, std::size_t end) {
      Spread(&normals_[begin * size_], {z[begin], end - begin, size_, stride_});
    });
  }
  if (config_.orthogonal()) {
    const std::size_t group = std::min(size_, kMostOrthogonal);
    for (std::size_t first = 0; first + 1 < population_ && group > 1; first += group)
      Orthogonalize({z[first], std::min(group, population_ - first), size_, stride_});
  }
  covariance_->Shape(z, Steps(population_));  // (39)
}

void Gaussian::Sample(std::size_t member, const ChoiceSet& choices, Values candidate) const {
  const double* const y = &y_[member * stride_];
  constexpr std::size_t kWorthAKernel = 64;
  const auto* const doubles = std::get_if<std::span<double>>(&candidate);
  if (size_ >= kWorthAKernel && doubles != nullptr && !space_.transforms()) {
    Shift(mean_.data(), sigma_, y, size_, doubles->data());
  } else if (widening_.empty() && choices.empty()) {
    space_.Decode([mean = mean_.data(), sigma = sigma_,
                   y](std::size_t i) { return mean[i] + sigma * y[i]; },  // (40)
                  candidate);
  } else {
    const auto coordinate = [&](std::size_t i) {
      return i >= space_.axes() ? choices.drawn(member, i) : Coordinate(member, i);
    };
    space_.Decode(coordinate, candidate);
  }
}

double Gaussian::Weigh(std::span<const Ranked> ranking) {
  if (rates_.weights.size() != ranking.size()) rates_ = CmaRates(config_, size_, ranking.size());
  std::fill(mean_weights_.begin(), mean_weights_.end(), 0);
  std::fill(covariance_weights_.begin(), covariance_weights_.end(), 0);
  double squares = 0;
  for (std::size_t first = 0, end = 0; first < ranking.size(); first = end) {
    // Ties share the mean of their weights.
    double positive = 0;
    double all = 0;
    for (; end < ranking.size() && ranking[end].fitness == ranking[first].fitness; ++end) {
      positive += std::max(rates_.weights[end], 0.0);
      all += rates_.weights[end];
    }
    if (end - first > 1) {
      positive /= static_cast<double>(end - first);
      all /= static_cast<double>(end - first);
    }
    for (std::size_t i = first; i < end; ++i) {
      mean_weights_[ranking[i].member] = positive;
      covariance_weights_[ranking[i].member] = all;
      squares += positive * positive;
    }
  }
  return 1 / squares;
}

Ending Gaussian::Update(std::span<const Ranked> ranking) {
  const double mu_eff = Weigh(ranking);
  if (space_.axes() == 0) return {};
  const Eigen::Map<const Eigen::ArrayXd> deviations(deviations_.data(), std::ssize(deviations_));
  const double widest = deviations.maxCoeff();
  if (deviations.minCoeff() < kSmallestScale || widest > 1 / kSmallestScale) return kConditionCov;

  const double keep = 1 - rates_.c_sigma;
  const double push = std::sqrt((1 - keep * keep) * mu_eff);
  SumVectors(Normals(), mean_weights_.data(), step_.data());
  for (std::size_t i = 0; i < size_; ++i)
    step_[i] = keep * sigma_path_[i] + push * step_[i];  // (43)
  const double length = std::sqrt(Dot(step_.data(), step_.data(), size_));
  const double change = rates_.c_sigma / rates_.d_sigma * (RelativePathLength(length) - 1);
  const double lateness = ages_.empty() ? 1 : Lateness();
  const double pace = 1 / std::sqrt(lateness);
  const double sigma = sigma_ * Exp(std::min(change / lateness, 100.0));  // (44)
  // A tiny start may only stand for zero, so it does not lower the limit.
  if (!(sigma * widest * std::min(space_.unit(), 1.0) <= kLargestGrowth * config_.sigma()) ||
      sigma > 1 / kSmallestScale)
    return kTolXUp;
  if (sigma < kSmallestScale) return kNoEffectCoord;

  std::swap(sigma_path_, step_);
  path_variance_ = keep * keep * (path_variance_ - 1) + 1;
  SumVectors(Steps(population_), mean_weights_.data(), step_.data());  // (41)
  MoveMean(ranking);
  for (std::size_t m = 0; m < ages_.size(); ++m) {
    for (std::size_t i = 0, at = m * stride_; i < size_; ++i, ++at)
      mean_[i] += sigma_ * mean_weights_[m] * (pace * lags_[at] - (1 - pace) * y_[at]);
  }
  sigma_ = sigma;
  UpdateCovariance(mu_eff, length, pace);
  if (++updates_ % UpdatesBetweenFactors() == 0) condition_ = covariance_->Factorize();
  KeepSpreadsInRange();
  return JudgeShape();
}

// A widened integer's part of the path is only noise, which slows sigma down. Leaving it out makes
// an attempt quicker, but more likely to end early, so that is done only where another follows.
double Gaussian::RelativePathLength(double length) const {
  double count = 0;
  double squares = 0;
  for (std::size_t i = 0; hurries() && i < size_; ++i) {
    if (widening_[i] > 1) continue;
    ++count;
    squares += step_[i] * step_[i];
  }
  if (count == 0 || count == static_cast<double>(size_)) return length / rates_.chi;
  return std::sqrt(squares) / ExpectedLength(count);
}

void Gaussian::MoveMean(std::span<const Ranked> ranking) {
  if (widening_.empty() || ranking[0].fitness == ranking[1].fitness) {
    for (std::size_t i = 0; i < size_; ++i) mean_[i] += sigma_ * step_[i];  // (42)
    return;
  }
  // A narrow integer's own steps are too short to reach a neighbour, so it follows the winner.
  constexpr double kNarrow = 0.3;  // As a share of the distance between two values.
  const double* const winner = &y_[ranking[0].member * stride_];
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    const double won = mean_[i] + sigma_ * widening_[i] * winner[i];
    bool follows = axis.range().integer && axis.Decode(won) != axis.Decode(mean_[i]);
    if (follows && widening_[i] <= 1) {
      const Axis::Gaps gaps = axis.GapsAround(mean_[i]);
      follows = sigma_ * deviations_[i] < kNarrow * (gaps.below + gaps.above);
    }
    mean_[i] = follows ? won : mean_[i] + sigma_ * step_[i];
  });
}

void Gaussian::UpdateCovariance(double mu_eff, double path_length, double pace) {
  const auto n = static_cast<double>(size_);
  const bool steady = path_length < (1.4 + 2 / (n + 1)) * rates_.chi * std::sqrt(path_variance_);
  const double fresh = rates_.c_c * (2 - rates_.c_c);
  const double push = steady ? std::sqrt(fresh * mu_eff) : 0;
  double* const p = path();
  for (std::size_t i = 0; i < size_; ++i) p[i] = (1 - rates_.c_c) * p[i] + push * step_[i];  // (45)

  const double c_1 = pace * rates_.c_1;
  double decay = 1 + c_1 * (steady ? 0 : fresh) - c_1;
  const Vectors z = Normals();
  for (std::size_t m = 0; m < population_; ++m) {
    double& weight = covariance_weights_[m];
    weight *= pace * rates_.c_mu;
    decay -= weight;
    if (weight < 0) weight *= n / std::max(Dot(z[m], z[m], size_), kSmallestScale);  // (46)
  }
  covariance_weights_.back() = c_1;
  covariance_->Update(Steps(population_ + 1), covariance_weights_.data(),
                      std::max(decay, 0.0));  // (47)
}

// In so many updates the negative weights can take at most half of any variance.
std::int64_t Gaussian::UpdatesBetweenFactors() const {
  if (config_.covariance() != pb::CmaEsConfig::FULL) return 1;
  const double safe = 0.5 / (static_cast<double>(size_) * (rates_.c_1 + rates_.c_mu));
  const auto most = std::max<std::int64_t>(static_cast<std::int64_t>(safe), 1);
  return config_.has_factorize_every() ? std::min(most, config_.factorize_every()) : most;
}

// The margin of Hamano et al. (arXiv 2205.13482).
double Gaussian::KeepNeighboursInReach(std::size_t i, const Axis& axis, double spread) {
  const Axis::Gaps gaps = axis.GapsAround(mean_[i]);
  const double below = std::min(gaps.below / spread, margin_);
  const double above = std::min(gaps.above / spread, margin_);
  if (below < margin_ && above < margin_) return spread;
  // A value at a bound has one neighbour, and it is enough to stay near that.
  const double value = axis.Decode(mean_[i]);
  if (revision_ >= 2 && (value == axis.range().lower || value == axis.range().upper)) {
    mean_[i] += gaps.below < gaps.above ? below * spread - gaps.below : gaps.above - above * spread;
    return spread;
  }
  const double wanted = (gaps.below + gaps.above) / (below + above);
  mean_[i] += below * wanted - gaps.below;
  return wanted;
}

void Gaussian::Stretch(std::size_t i, double factor) {
  covariance_->Stretch(i, factor);
  deviations_[i] *= factor;
  path()[i] *= factor;
}

void Gaussian::KeepWide(std::span<const std::size_t> coordinates) {
  for (const std::size_t i : coordinates) {
    if (i < space_.axes())
      Stretch(i, std::max(config_.sigma() / 2 / (sigma_ * deviations_[i]), 1.0));
  }
  covariance_->GetDeviations(deviations_.span());
}

void Gaussian::KeepSpreadsInRange() {
  covariance_->GetDeviations(deviations_.span());
  if (!space_.has_ranges()) return;
  // A wider spread would only go round the mirrors.
  const double widest = std::clamp(config_.sigma(), 1.0 / 3, 0.5);
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    const double spread = sigma_ * deviations_[i];
    const double most = axis.bounded() ? widest : INFINITY;
    double wanted = std::min(spread, most);
    // Widening the covariance itself, as revision 1 does, makes sigma collapse.
    if (axis.range().integer && revision_ < 2) {
      wanted = KeepNeighboursInReach(i, axis, wanted);
    } else if (axis.range().integer) {
      widening_[i] = KeepNeighboursInReach(i, axis, std::min(wanted * widening_[i], most)) / wanted;
    }
    if (wanted != spread) Stretch(i, wanted / spread);
  });
  covariance_->GetDeviations(deviations_.span());
}

Ending Gaussian::JudgeShape() const {
  if (std::isinf(condition_) ||
      (config_.max_condition() > 0 && condition_ > config_.max_condition()))
    return kConditionCov;
  const double* const p = &y_[population_ * stride_];
  const double first_sigma = config_.sigma();
  const double tolerance = config_.tol_x() * first_sigma;
  double largest = 0;
  bool lost = false;
  bool escaped = false;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    escaped |= axis.Overflows(mean_[i]);
    if (axis.range().integer) return;
    lost |= mean_[i] + 0.2 * sigma_ * deviations_[i] == mean_[i];
    if (sigma_ * largest > tolerance) return;
    double stricter = axis.Magnification(mean_[i]);
    if (const double size = SizeOfStart(i, axis); size < first_sigma)
      stricter = std::max(stricter, first_sigma / size);
    largest = std::max(largest, std::max(deviations_[i], std::abs(p[i])) * stricter);
  });
  if (escaped) return kTolXUp;
  if (largest > 0 && sigma_ * largest < tolerance) return kTolX;
  if (lost) return kNoEffectCoord;
  return covariance_->Moves(mean(), updates_ % size_, 0.1 * sigma_) ? Ending() : kNoEffectAxis;
}

void Gaussian::Describe(Record& record) const {
  record.set_population(population_);
  record.set_sigma(sigma_);
  record.set_path_variance(path_variance_);
  record.set_updates(updates_);
  record.set_condition(condition_);
}

void Gaussian::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(mean());
  checkpoint.WriteArray(sigma_path_.span().first(size_));
  checkpoint.WriteArray(y_.span().subspan(population_ * stride_, size_));
  covariance_->Save(checkpoint);
  if (!widening_.empty()) checkpoint.WriteArray(std::span(widening_));
}

void Gaussian::Load(const Record& record, CheckpointReader& checkpoint) {
  checkpoint.Require(record.sigma() >= kSmallestScale && record.sigma() <= 1 / kSmallestScale &&
                         record.path_variance() >= 0 && IsCount(record.updates()),
                     "the state of cma_es");
  Resize(record.population());
  sigma_ = record.sigma();
  path_variance_ = record.path_variance();
  updates_ = record.updates();
  condition_ = record.condition();
  checkpoint.ReadWithin(mean_.span(), 1e100);
  checkpoint.ReadWithin(sigma_path_.span().first(size_), 1e100);
  checkpoint.ReadWithin({path(), size_}, 1e140);
  covariance_->Load(checkpoint);
  if (!widening_.empty()) checkpoint.ReadWithin(widening_, 1e240);
  covariance_->GetDeviations(deviations_.span());
}

}  // namespace saltus::internal
