#ifndef SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
#define SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_

#include <vector>

#include "core/src/strategies/isotropic.h"

namespace saltus::internal {

// Salimans et al. (2017). Candidates are mean + sigma z, and the optimizer gets
// -sum(f z) / (N sigma) for shaped fitness f. For a late result, z is what would give its candidate
// from today's mean and sigma.
class OpenEs final : public Isotropic {
 public:
  OpenEs(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Isotropic(settings, space, start, team), shaping_(settings.message.open_es().shaping()) {}

  Ending Update(std::int64_t generation, std::span<const Scored> results) override;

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

  // Scratch.
  std::vector<double> fitness_;
  std::vector<double> shaped_;
  std::vector<Term> terms_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
