#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_COVARIANCE_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_COVARIANCE_H_

#include <cstddef>
#include <memory>
#include <span>

#include "core/src/strategies/cma/kernels.h"
#include "proto/src/checkpoint.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// The matrix C of CMA-ES, and a factor A of it to sample with: C = A A' as of the last Factorize.
class Covariance {
 public:
  virtual ~Covariance() = default;

  // Makes both the identity.
  virtual void Reset() = 0;

  // y[m] = A z[m].
  virtual void Shape(const Vectors& z, const Vectors& y) const = 0;
  // The inverse, for one padded vector in place.
  virtual void Unshape(double* y) const = 0;
  // C = decay C + sum(weights[m] y[m] y[m]').
  virtual void Update(const Vectors& y, const double* weights, double decay) = 0;
  // Returns a lower bound on the condition of the correlations. If rounding has left C without a
  // factor, it is infinite, and C goes back to A A'.
  virtual double Factorize() = 0;
  // Scales one coordinate of both.
  virtual void Stretch(std::size_t coordinate, double factor) = 0;

  // The roots of C's diagonal.
  virtual void GetDeviations(std::span<double> deviations) const = 0;
  // Whether adding `scale` times a column of A changes `point`.
  virtual bool Moves(std::span<const double> point, std::size_t column, double scale) const = 0;

  virtual void Save(CheckpointWriter& checkpoint) const = 0;
  virtual void Load(CheckpointReader& checkpoint) = 0;
};

std::unique_ptr<Covariance> MakeFullCovariance(std::size_t dimension, int threads);
std::unique_ptr<Covariance> MakeDiagonalCovariance(std::size_t dimension);
std::unique_ptr<Covariance> MakeLimitedCovariance(std::size_t dimension, int threads);
// The directions that it keeps, and the steps that it learns from at once.
inline constexpr std::size_t kLimitedDirections = 6;
inline constexpr std::size_t kLimitedSteps = 20;

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_COVARIANCE_H_
