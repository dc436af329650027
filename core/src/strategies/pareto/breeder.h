#ifndef SALTUS_CORE_SRC_STRATEGIES_PARETO_BREEDER_H_
#define SALTUS_CORE_SRC_STRATEGIES_PARETO_BREEDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/src/strategies/pareto/parents.h"

namespace saltus::internal {

// Makes a candidate from a few parents.
class Breeder {
 public:
  enum class Way : std::uint8_t {
    kCrossover,   // Takes each variable from one of two parents. It suits separate variables.
    kMutation,    // Changes one variable.
    kDifference,  // Adds the difference of two parents. It suits variables that interact.
    kBlend,       // Goes between neighbours, which fills the front.
  };
  static constexpr std::size_t kWays = 4;

  // Both outlive it.
  Breeder(const Space& space, const Parents& parents, double sigma)
      : space_(space), parents_(parents), sigma_(sigma) {}

  // Writes its places.
  void Breed(Way way, Dice& dice, std::span<double> child) const;

 private:
  void Cross(const Parent& first, Dice& dice, std::span<double> child) const;
  void Mutate(Dice& dice, std::span<double> child) const;
  void AddDifference(const Parent& from, const Parent& to, double share,
                     std::span<double> child) const;
  void KeepWithinBounds(const Parent& first, Dice& dice, std::span<double> child) const;

  const Space& space_;
  const Parents& parents_;
  double sigma_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PARETO_BREEDER_H_
