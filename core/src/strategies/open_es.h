#ifndef SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
#define SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_

#include <vector>

#include "core/src/strategies/descent.h"
#include "core/src/strategies/perturbation.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// Salimans et al. (2017). Candidates are mean + sigma z, and the optimizer gets
// -sum(f z) / (N sigma) for shaped fitness f. For a late result, z is what would give its candidate
// from today's mean and sigma.
class OpenEs final : public Strategy {
 public:
  static constexpr double kBytesPerResult = 40;

  OpenEs(const Settings& settings, const Layout& layout, ConstValues start, Team& team);

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(MeanAt(first.generation), first, candidates);
  }
  std::span<const float> MeanAt(std::int64_t generation) const override {
    return descent_.MeanAt(generation);
  }
  StopReason Update(std::int64_t generation, std::span<const Scored> results) override;
  double SigmaAt(std::int64_t generation) const override {
    return perturbation_.SigmaAt(generation);
  }
  void Save(ArchiveWriter& archive) const override { descent_.Save(archive); }
  void Load(ArchiveReader& archive, std::int64_t generation) override {
    descent_.Load(archive, generation);
  }

 private:
  // What the results of one generation's tickets add to the gradient.
  struct Term {
    std::int64_t generation = 0;
    std::vector<float> draws;  // A weight for the noise of each.
    float drift = 0;           // The weight of that generation's mean less today's.
  };

  // Fills terms_. False if a weight is too large for a float.
  bool Weigh(std::int64_t generation, std::span<const Scored> results);
  void FormGradient(std::int64_t generation, std::size_t begin, std::span<float> gradient) const;

  pb::OpenEsConfig::Shaping shaping_;
  Perturbation perturbation_;
  Descent descent_;
  // Scratch.
  std::vector<double> fitness_;
  std::vector<double> shaped_;
  std::vector<Term> terms_;
};

// A saved OpenEs, as far as sampling needs it.
class OpenEsDistribution final : public Distribution {
 public:
  OpenEsDistribution(const pb::Config& config, const Layout& layout, ArchiveReader& archive);

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(mean_.span(), first, candidates);
  }
  std::span<const float> MeanAt(std::int64_t /*generation*/) const override { return mean_.span(); }

 private:
  Perturbation perturbation_;
  AlignedArray<float> mean_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
