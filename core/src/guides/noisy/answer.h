#ifndef SALTUS_CORE_SRC_GUIDES_NOISY_ANSWER_H_
#define SALTUS_CORE_SRC_GUIDES_NOISY_ANSWER_H_

#include <array>
#include <optional>
#include <vector>

#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// A noisy search's best guess at the optimum: an average of the strategy's recent means.
class NoisyAnswer {
 public:
  struct Member {
    std::vector<double> places;
    double merit;
    double rank;  // From -1 for the worst of its generation to 1 for the best.
    bool feasible;
  };

  // Both outlive it.
  NoisyAnswer(const Space& space, Steerable& strategy, bool constrained);

  // Takes the strategy's mean, after an update that these members made.
  void Add(std::span<const Member> members, double weight);
  void Forget() { weight_ = 0; }
  // Corrects the answer near bounds, until the next Add. Calling it twice changes nothing.
  void Refine();

  std::span<const double> coordinates() const {
    return weight_ > 0 || barren_ > 0 ? coordinates_ : Mean();
  }
  // Generations in a row without a feasible member, after one that had some. They leave the answer
  // as it was.
  std::int64_t barren() const { return barren_; }

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  // Fits a parabola to the members' ranks, against their distance u from one bound. It is saved as
  // an array of doubles.
  struct Parabola {
    void Add(double u, double rank);
    void Fade(double factor);
    // Where it is highest, if it clearly has a top.
    std::optional<double> Top() const;

    double side = 0;  // 1 at a lower bound, -1 at an upper bound, and 0 if none is near.
    std::array<double, 5> powers{};  // The sums of 1, u, ... u^4.
    std::array<double, 3> ranks{};   // The same, each times the rank.
  };

  std::span<const double> Mean() const {
    return std::get<std::span<const double>>(strategy_.MeanAt(0));
  }
  bool SameJumps(std::span<const double> a, std::span<const double> b) const;
  void MoveAmongFeasible(std::span<const Member> members, std::vector<double>& places) const;
  void FitNearBounds(std::span<const Member> members);

  const Space& space_;
  Steerable& strategy_;
  bool constrained_;
  std::int64_t barren_ = -1;  // Until there has been a feasible member.
  double weight_ = 0;
  std::vector<double> places_;
  std::vector<double> coordinates_;
  std::vector<Parabola> parabolas_;  // One for each axis, if any has a range.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_NOISY_ANSWER_H_
