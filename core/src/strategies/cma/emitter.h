#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_EMITTER_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_EMITTER_H_

#include <optional>
#include <span>
#include <vector>

#include "core/src/strategies/cma/choice_set.h"
#include "core/src/strategies/cma/gaussian.h"

namespace saltus::internal {

// A CMA-ES inside a larger strategy, which ranks its members and says where it begins again.
class Emitter {
 public:
  struct Options {
    std::uint64_t seed;
    std::uint32_t number;  // Tells its noise from that of its siblings.
    std::size_t population;
    double sigma;
    std::int64_t threads;
    // Active updates and orthogonal draws converge sooner, but explore less.
    bool converges = true;
    std::optional<pb::CmaEsConfig::Covariance> covariance{};  // By default it suits the dimension.
  };

  // The space and the coordinates of the start outlive it. Draw must come before Sample.
  Emitter(const Options& options, const Space& space, std::span<const double> start);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  static double Bytes(const Options& options, std::size_t dimension);

  // Forgets all that it has learned. It favours the choices at these coordinates.
  void Restart(std::span<const double> coordinates, double sigma, std::int64_t generation);
  // Keeps the shape of its covariance.
  void MoveTo(std::span<const double> coordinates, double sigma);
  // The sigma with which such a step along the axes would be a usual one.
  double SigmaOfStep(std::vector<double> step);

  // Until Learn, the same generation gives the same members.
  void Draw(std::int64_t generation);
  void Sample(std::size_t member, Values point) const { gaussian_.Sample(member, choices_, point); }
  // Takes at least two results that are not all equal, from the best. Returns whether it can go on.
  bool Learn(std::span<const Ranked> ranking);

  std::vector<double> Mean() const;
  double sigma() const { return gaussian_.sigma(); }
  std::size_t population() const { return gaussian_.population(); }

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  pb::Config config_;
  std::uint32_t number_;
  std::size_t axes_;
  Gaussian gaussian_;
  ChoiceSet choices_;
};

// A result whose rank depends first on its violation, and then on its value. Higher is better.
struct Judged {
  double violation;
  double value;
  std::size_t member;
};

// Sorts them from the best, and gives their ranks. Nothing, if they cannot be told apart.
std::vector<Ranked> RankFeasibleFirst(std::span<Judged> results);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_EMITTER_H_
