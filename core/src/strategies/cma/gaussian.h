#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_GAUSSIAN_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_GAUSSIAN_H_

#include <memory>
#include <span>
#include <vector>

#include "core/src/noise/stream.h"
#include "core/src/space/space.h"
#include "core/src/strategies/cma/choice_set.h"
#include "core/src/strategies/cma/cma_draft.h"
#include "core/src/strategies/cma/covariance.h"
#include "core/src/strategies/cma/rates.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A result, in a list from the best. A failure is minus infinity.
struct Ranked {
  double fitness;
  std::size_t member;
};

// The distribution of one run of CMA-ES, its current population, and its update. It covers the
// space's axes, and passes over any coordinates after those. Without axes it only weighs results.
class Gaussian {
 public:
  // The config, the space and the coordinates of the search's start outlive it.
  Gaussian(const pb::Config& config, const Space& space, std::span<const double> start);
  static double Bytes(const pb::CmaEsConfig& config, double dimension, double population);

  void Restart(std::span<const double> mean, double sigma, std::size_t population);
  // After Restart: takes the mean and the shape of the elite.
  void Adopt(const Experience& experience);
  // Moves the mean and shrinks sigma, unless that is too small already.
  bool Narrow(std::span<const double> mean, double factor);
  // Goes on elsewhere with the same covariance, and forgets its paths.
  void Resume(std::span<const double> mean, double sigma);
  // Gives each of these coordinates at least half the spread that it began with.
  void KeepWide(std::span<const std::size_t> coordinates);
  // Whether some variable is spread far wider than its start is large.
  bool DwarfsTheStart() const;
  // Keeps all that it has learned.
  void SetPopulation(std::size_t population);
  // As in Steerable.
  void Inject(std::size_t member, std::span<const double> coordinates);
  double SquaredLengthOf(std::size_t member) const {
    return Dot(&z_[member * stride_], &z_[member * stride_], size_);
  }
  void Widen(double factor, double growth);
  std::vector<double> Spreads() const;
  void Whiten(std::span<double> step);
  void Reshape(std::span<const double> mean, std::span<const double> steps);

  void Draw(const Stream& noise);
  double Coordinate(std::size_t member, std::size_t i) const {
    return mean_[i] + ScaleOf(i) * y_[member * stride_ + i];
  }
  void Sample(std::size_t member, const ChoiceSet& choices, Values candidate) const;

  // Fills in the draft's origin, normal and step.
  void Describe(std::size_t member, CmaDraft& draft) const;
  // The next update learns from a draft that is `age` generations old, in the member's place.
  void Adopt(std::size_t member, const CmaDraft& draft, std::int64_t age);

  // Learns from at least two results that are not all equal. It takes no step that would leave the
  // range of doubles. Returns the first criterion on the distribution's shape that holds.
  Ending Update(std::span<const Ranked> ranking);

  void Describe(pb::CmaRecord& record) const;
  void Save(CheckpointWriter& checkpoint) const;
  void Load(const pb::CmaRecord& record, CheckpointReader& checkpoint);

  std::span<const double> mean() const { return mean_.span(); }
  // Each member's weight in the last update.
  std::span<const double> weights() const { return mean_weights_; }
  // With integers and restarts, many short attempts find more than a few thorough ones.
  bool hurries() const { return !widening_.empty() && config_.restarts() != pb::CmaEsConfig::NONE; }
  // Very late drafts slow the updates down, so that only some of them count as a generation's
  // worth.
  bool marks_time() const {
    return ages_.empty() || updates_ % static_cast<std::int64_t>(Lateness()) == 0;
  }
  double sigma() const { return sigma_; }
  std::size_t population() const { return population_; }
  std::size_t size() const { return size_; }

 private:
  // Sigma and the deviations stay between this and its inverse, so that no product leaves the
  // doubles.
  static constexpr double kSmallestScale = 1e-100;

  Vectors Normals() { return {z_.data(), population_, size_, stride_}; }
  // The path of the covariance follows the steps, as one more.
  Vectors Steps(std::size_t count) { return {y_.data(), count, size_, stride_}; }
  double* path() { return &y_[population_ * stride_]; }

  double ScaleOf(std::size_t i) const { return sigma_ * (widening_.empty() ? 1 : widening_[i]); }
  void Resize(std::size_t population);
  // Shortens a step that is longer than is usual, and writes the normal vector that would draw it.
  void Clip(double* y, double* z) const;
  // Fills both kinds of weight, and returns mu_eff.
  double Weigh(std::span<const Ranked> ranking);
  // Of the new path in step_, whose whole length is given, against its expectation.
  double RelativePathLength(double length) const;
  void MoveMean(std::span<const Ranked> ranking);
  // With drafts: how many times longer they were under way than the path of sigma remembers, or 1.
  double Lateness() const;
  void UpdateCovariance(double mu_eff, double path_length, double pace);
  std::int64_t UpdatesBetweenFactors() const;
  void Stretch(std::size_t i, double factor);
  void KeepSpreadsInRange();
  // Returns the spread that an integer needs in place of this one, and may move its mean.
  double KeepNeighboursInReach(std::size_t i, const Axis& axis, double spread);
  // The start's magnitude, where that tells a variable's scale. Otherwise infinite.
  double SizeOfStart(std::size_t i, const Axis& axis) const;
  Ending JudgeShape() const;

  const pb::CmaEsConfig& config_;
  const Space& space_;
  std::span<const double> start_;
  std::int64_t revision_;
  std::size_t size_;
  std::size_t stride_;
  int threads_;
  std::size_t population_ = 0;
  CmaRates rates_;
  double margin_ = 0;  // An integer's neighbours stay within so many standard deviations.

  AlignedArray<double> mean_;
  double sigma_ = 0;
  std::unique_ptr<Covariance> covariance_;
  AlignedArray<double> sigma_path_;
  double path_variance_ = 0;  // Of each of its coordinates, if selection is random.
  std::int64_t updates_ = 0;
  double condition_ = 1;
  // Scales the steps of candidates, but not those that it learns from. Empty without integers.
  std::vector<double> widening_;

  AlignedArray<double> z_;
  AlignedArray<double> y_;
  // Only with drafts: how each member's step for the mean differs from its y, and its age.
  AlignedArray<double> lags_;
  std::vector<double> ages_;
  AlignedArray<double> deviations_;  // As in Covariance.

  // Scratch.
  AlignedArray<float> normals_;
  AlignedArray<double> step_;
  std::vector<double> mean_weights_;
  std::vector<double> covariance_weights_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_GAUSSIAN_H_
