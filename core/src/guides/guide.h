#ifndef SALTUS_CORE_SRC_GUIDES_GUIDE_H_
#define SALTUS_CORE_SRC_GUIDES_GUIDE_H_

#include <memory>
#include <span>

#include "base/src/function_ref.h"
#include "core/src/ranking/ranking.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

inline constexpr std::string_view kGuideSection = "guide";

// Stands between a search and its strategy, where a generation is not simply the strategy's
// population. It chooses the points of each generation, and what the strategy learns from them.
class Guide : public Distribution {
 public:
  // A generation that has ended.
  struct Turn {
    std::int64_t generation;
    std::span<Scored> tickets;  // Those that have a result, with a row of outcomes for each.
    const Outcomes& outcomes;
    const Ranking& ranking;
    // Ranks a whole population of the strategy, fills in the merits, and updates the strategy.
    FunctionRef<Ending(const Outcomes&, std::span<Scored>)> teach;
  };
  // What the stop rules must know of the coming generation.
  struct Outlook {
    std::int64_t reserve = 0;  // Evaluations that must remain after it.
    bool estimates = false;    // It evaluates only the mean, and no stop rule may prevent that.
  };

  // Takes a point that was evaluated outside the generations, and did not fail.
  virtual void Hear(std::span<const double> /*point*/, std::span<const double> /*outputs*/) {}
  // The strategy's mean has been put somewhere else, for this generation.
  virtual void FollowMean(const Ranking& /*ranking*/, std::int64_t /*generation*/) {}
  virtual Ending Advance(const Turn& turn) = 0;
  // Settles the coming generation, while none of it has been told. Calling it twice changes
  // nothing. `issued` evaluations have been asked for so far.
  virtual void Plan(const Report& report, std::int64_t issued) = 0;
  virtual Outlook outlook() const { return {}; }
  virtual double sigma() const = 0;

  // In a section of its own, after the strategy's.
  virtual void Save(CheckpointWriter& checkpoint) const = 0;
  virtual void Load(CheckpointReader& checkpoint) = 0;
};

// Null if the config needs none. The arguments outlive it, and Plan or Load must come first.
std::unique_ptr<Guide> MakeGuide(const pb::Config& config, const Space& space,
                                 Distribution& strategy);
// The memory that it takes, and the most points in one of its own generations.
double GuideBytes(const pb::Config& config, std::size_t dimension, std::size_t population);
std::size_t LargestGuidedGeneration(const pb::Config& config);
// The candidates that a budget must have room for.
std::int64_t FewestForOneGeneration(const pb::Config& config);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_GUIDE_H_
