#ifndef SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_
#define SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/src/values.h"
#include "core/src/ranks/team.h"
#include "core/src/space/space.h"
#include "proto/src/checkpoint.h"
#include "proto/src/settings.h"
#include "saltus/layout.h"
#include "saltus/report.h"
#include "saltus/ticket.h"

namespace saltus::internal {

inline constexpr std::string_view kDistributionSection = "distribution";

// A search whose sigma falls below this has converged. A gradient may grow as 1 / sigma.
inline constexpr double kSmallestSigma = 1e-15;

// A ticket with its merit, from a Ranking. Higher is better, and NaN is a failure.
struct Scored {
  Ticket ticket;
  double fitness = 0;
};

// What a strategy that fills a front or an archive is shown of a result, beside its merit.
struct Finding {
  std::size_t member = 0;
  std::span<const double> outputs{};  // The declared ones, in the user's own units and signs.
  double violation = 0;               // Of the constraints. It is infinite for a failure.
  std::size_t elite = 0;              // If it is feasible, the member of its archive's cell.
};

// The members of an archive. A member keeps its index when a better point replaces it.
class Elites {
 public:
  virtual ~Elites() = default;

  virtual std::size_t size() const = 0;
  virtual ConstValues PointOf(std::size_t elite) const = 0;
  virtual double MeritOf(std::size_t elite) const = 0;
};

// A strategy's own reason to stop, with the name of its criterion if it has one.
struct Ending {
  StopReason reason = StopReason::kNone;
  std::string_view detail{};
};

// What earlier evaluations say about where to search, in coordinates.
struct Experience {
  std::vector<std::vector<double>> elite;  // The best points, from the best. There is at least one.
  std::size_t count = 0;                   // Of all the points.
  // For each axis, the least share of the usual sigma that the search should begin with.
  std::vector<double> breadth{};
};

// Turns tickets into candidates. Its caller has checked tickets and sizes.
class Distribution {
 public:
  virtual ~Distribution() = default;

  // Writes the points of consecutive members, starting at `first`. Thread-safe.
  virtual void Sample(Ticket first, std::span<const Values> candidates) const = 0;
  // With low-rank noise, a candidate as LowRankNoise::Factor gives it for the mean as a point.
  virtual void Factor(Ticket /*ticket*/, std::span<const float> /*mean*/,
                      std::span<float> /*factors*/) const {
    throw std::logic_error("this strategy has no low-rank noise");
  }

  // Whether it is little more than a mean. Pack then gives all that a SavedGaussian needs to sample
  // this generation in another process.
  virtual bool packs() const { return false; }
  virtual std::string Pack() const { throw std::logic_error("this distribution does not pack"); }

  // In coordinates, for this generation or an earlier one whose tickets are still accepted.
  virtual ConstValues MeanAt(std::int64_t generation) const = 0;

  // Of this generation.
  virtual std::size_t population() const = 0;
};

// A distribution that a generation's results move. It always maximises.
class Strategy : public Distribution {
 public:
  // Ends a generation. `results` are in the order of their tickets; either two or more with at
  // least one finite, or none, and then the state stays.
  virtual Ending Update(std::int64_t generation, std::span<const Scored> results) = 0;

  // Comes before the first generation, if the start was scored and did not fail.
  virtual void HearOfStart(double /*fitness*/) {}

  // One of these may come before Update. After Retreat the search goes on from the coordinates of
  // the best point, narrower by `factor`: this generation only failed, or was flat and worse than
  // that point. Recover says that nothing failed.
  virtual void Retreat(std::span<const double> /*best*/, double /*factor*/) {}
  virtual void Recover() {}

  // Between generations: goes on from a point that it did not draw.
  virtual void MoveTo(std::span<const double> point, std::int64_t /*generation*/) {
    Retreat(point, 1);
  }
  // Before the first generation.
  virtual void StartFrom(const Experience& experience) { MoveTo(experience.elite[0], 0); }

  virtual double SigmaAt(std::int64_t generation) const = 0;
  virtual std::int64_t restarts() const { return 0; }
  // Whether its results have long behaved like noise.
  virtual bool SeesNoise() const { return false; }

  // These go on in the distribution's section, and may add others. What sampling needs comes first,
  // so that LoadDistribution can stop after it.
  virtual void Save(CheckpointWriter& checkpoint) const = 0;
  virtual void Load(CheckpointReader& checkpoint, std::int64_t generation) = 0;
};

// Samples a ticket that was issued, and goes on doing so however its strategy moves.
class Draft : public Distribution {
 public:
  virtual void Save(CheckpointWriter& checkpoint) const = 0;
};

// What a strategy adds to run asynchronously. A generation may issue any number of tickets, and
// an update learns from a population of results that were issued in any generations.
class Streamer {
 public:
  virtual ~Streamer() = default;

  // For a ticket of this generation.
  virtual std::shared_ptr<const Draft> Issue(Ticket ticket) = 0;
  virtual std::shared_ptr<const Draft> LoadDraft(CheckpointReader& checkpoint) const = 0;
  // False if the result can teach it nothing any more.
  virtual bool Heeds(const Draft& /*draft*/) const { return true; }
  // The next update is to take this for the member `place`. It comes for every member, in the order
  // of the tickets.
  virtual void Adopt(Ticket place, Ticket ticket, const Draft& draft) = 0;
};

// A strategy that needs more of a result than its merit.
class Explorer : public Strategy {
 public:
  // Comes before each Update, with all of the generation's results. They last until it returns.
  void Show(std::span<const Finding> findings) { findings_ = findings; }
  // Takes a point that was evaluated outside the generations, and did not fail.
  virtual void Hear(std::span<const double> /*point*/, const Finding& /*finding*/) {}
  // They outlive it. A Sampler, which never updates, sets none.
  void set_elites(const Elites* elites) { elites_ = elites; }

  void MoveTo(std::span<const double> /*point*/, std::int64_t /*generation*/) override {}

 protected:
  std::span<const Finding> findings() const { return findings_; }
  const Elites& elites() const { return *elites_; }

 private:
  std::span<const Finding> findings_;
  const Elites* elites_ = nullptr;
};

// A strategy with a Gaussian over the space's axes, which a guide may steer between generations.
class Steerable : public Strategy {
 public:
  // Draws so many members with this generation's noise.
  virtual void Redraw(std::size_t population, std::int64_t generation) = 0;
  virtual std::vector<double> CoordinatesOf(std::size_t member) const = 0;
  // The next update learns as if the member had lain this way, though no further than is usual.
  virtual void Inject(std::size_t member, std::span<const double> coordinates) = 0;

  // The squared length of the standard normal vector that drew a member.
  virtual double SquaredLengthOf(std::size_t member) const = 0;
  // Multiplies sigma, but leaves no axis wider than the search began. An axis that takes the unit
  // may become `growth` times as wide.
  virtual void Widen(double factor, double growth) = 0;
  // The standard deviation along each axis.
  virtual std::vector<double> Spreads() const = 0;
  // Turns a step along the axes into the standard normal vector that would have drawn it.
  virtual void Whiten(std::span<double> step) = 0;
  // Begins this attempt anew, with the covariance sum(steps[m] steps[m]'), as far as it can hold
  // that. There is a step for each axis, and they are end to end. Redraw must follow.
  virtual void Reshape(std::span<const double> mean, std::span<const double> steps) = 0;
};

// Writes the mean as a point.
inline void DecodeMean(const Distribution& distribution, const Space& space,
                       std::int64_t generation, Values point) {
  space.layout().RequireSize(SizeOf(point));
  std::visit(
      [&](auto mean) { space.Decode([=](std::size_t i) -> double { return mean[i]; }, point); },
      distribution.MeanAt(generation));
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_
