#ifndef SALTUS_CORE_SRC_GUIDES_NOISY_DISAGREEMENT_H_
#define SALTUS_CORE_SRC_GUIDES_NOISY_DISAGREEMENT_H_

#include <span>
#include <vector>

#include "core/src/guides/noisy/answer.h"

namespace saltus::internal {

// Ranks lead to the point that wins most often. If the noise is skewed, or its size depends on the
// point, that is not the best point on average. The merits then have a slope that the ranks lack.
class Disagreement {
 public:
  // Both outlive it.
  Disagreement(const Space& space, Steerable& strategy);

  // One generation.
  void Add(std::span<const NoisyAnswer::Member> members);
  // Whether the generations since Forget show such a slope, beyond chance.
  bool Found() const;
  void Forget();

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  // Of a score along one coordinate.
  struct Slope {
    void Add(double term);
    double InStandardErrors() const;

    double sum = 0;
    double squares = 0;
  };
  // It is saved as an array of doubles.
  struct Slopes {
    Slope of_merits;
    Slope of_ranks;
  };

  const Space& space_;
  Steerable& strategy_;
  std::vector<Slopes> slopes_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_NOISY_DISAGREEMENT_H_
