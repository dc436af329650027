#ifndef SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_
#define SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_

#include <memory>
#include <span>

#include "core/src/strategies/values.h"
#include "proto/src/settings.h"
#include "saltus/engine.h"

namespace saltus::internal {

// A ticket gives a candidate, and a generation's results give the next state.
// A strategy always maximises, and its caller has checked tickets and sizes.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Writes the candidates of consecutive members, starting at `first`. Thread-safe.
  virtual void Sample(Ticket first, std::span<const Values> candidates) const = 0;

  // `fitness` has one value for each member: finite, or NaN for a failure. At least one is finite.
  // Returns a reason of its own to stop, or kNone.
  virtual StopReason Update(std::int64_t generation, std::span<const double> fitness) = 0;

  virtual std::span<const float> mean() const = 0;
  virtual double SigmaAt(std::int64_t generation) const = 0;
};

// `settings` is complete. The layout outlives the strategy.
std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Layout& layout,
                                       ConstValues start);

// The memory that such a strategy takes.
double StrategyBytes(const Settings& settings, const Layout& layout);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_STRATEGY_H_
