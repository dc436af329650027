#ifndef SALTUS_CORE_SRC_STRATEGIES_PARETO_CLIMBER_H_
#define SALTUS_CORE_SRC_STRATEGIES_PARETO_CLIMBER_H_

#include <cstdint>
#include <span>

#include "core/src/strategies/cma/emitter.h"
#include "core/src/strategies/pareto/parents.h"

namespace saltus::internal {

// A CMA-ES that pushes one place of the front forward at a time. It learns how the variables
// interact, which breeding cannot.
class Climber {
 public:
  enum class Role : std::uint8_t {
    // Goes to the middle of the front, to each of its ends, and then to one parent after another.
    // It takes its covariance along.
    kRefiner,
    kScout,  // Begins afresh each time, to find other basins.
  };
  struct Result {
    std::size_t member;
    Costs costs;
    double violation;  // Infinite for a failure.
  };

  // The last three outlive it.
  Climber(Role role, const Emitter::Options& options, std::size_t objectives, const Space& space,
          std::span<const double> start, const Parents& parents);

  Emitter& emitter() { return emitter_; }
  const Emitter& emitter() const { return emitter_; }
  // The parents have taken these results already.
  void Learn(std::span<const Result> results, Dice& dice, std::int64_t generation);
  void BeginAttempt(Dice& dice, std::int64_t generation);

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  // What an attempt minimises: a weighted sum of the scaled costs, and a penalty for being worse
  // than the anchor in any. The penalty lets it stay in a concave part of the front.
  struct Aim {
    Costs weights{};
    Costs anchor{};
    Costs scales{};  // Zero until the attempt's first results.
    double penalty = 0;
  };

  double CostOf(const Costs& costs) const;
  bool IsSpent(std::span<const Judged> ranked) const;

  Role role_;
  std::size_t width_;
  double first_sigma_;
  const Space& space_;
  std::span<const double> start_;
  const Parents& parents_;
  Emitter emitter_;
  Aim aim_;
  std::int64_t attempt_ = 0;
  std::int64_t updates_ = 0;  // In this attempt.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PARETO_CLIMBER_H_
