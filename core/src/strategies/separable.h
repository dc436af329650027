#ifndef SALTUS_CORE_SRC_STRATEGIES_SEPARABLE_H_
#define SALTUS_CORE_SRC_STRATEGIES_SEPARABLE_H_

#include <vector>

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A gradient strategy that learns a sigma for each parameter. From a weight u and v for each draw,
// the optimizer gets -sigma sum(u z), and sigma follows sum(v (z^2 - 1)).
class Separable : public Strategy {
 public:
  Separable(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);
  static std::unique_ptr<Distribution> LoadDistribution(const pb::Config& config,
                                                        const Space& space,
                                                        CheckpointReader& checkpoint);

  void Sample(Ticket first, std::span<const Values> candidates) const final {
    perturbation_.Sample(descent_.mean(), sigmas_.span(), first, candidates);
  }
  bool packs() const final { return true; }
  std::string Pack() const final { return perturbation_.Pack(descent_.mean(), sigmas_.span()); }
  ConstValues MeanAt(std::int64_t /*generation*/) const final { return descent_.mean(); }
  // The mean of the sigmas.
  double SigmaAt(std::int64_t /*generation*/) const final { return mean_sigma_; }
  Ending Update(std::int64_t generation, std::span<const Scored> results) final;
  void Retreat(std::span<const double> best, double factor) final;
  std::size_t population() const final { return perturbation_.population(); }
  void Save(CheckpointWriter& checkpoint) const final;
  void Load(CheckpointReader& checkpoint, std::int64_t generation) final;

 protected:
  struct Weights {
    std::int64_t draw;
    double u;
    double v;
  };

 private:
  // In the order of the draws. With none, nothing moves.
  virtual std::vector<Weights> Weigh(std::span<const Scored> results) const = 0;
  // Replaces each sum(v (z^2 - 1)) by the factor for its sigma.
  virtual void ToFactors(std::span<float> sums) const = 0;

  bool TryStep(std::int64_t generation, std::span<const Weights> weights);
  // Sets mean_sigma_, and returns whether any sigma can still change its parameter.
  bool Survey();

  Team& team_;
  Perturbation perturbation_;
  Descent descent_;
  AlignedArray<float> sigmas_;
  AlignedArray<float> next_sigmas_;
  double mean_sigma_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_SEPARABLE_H_
