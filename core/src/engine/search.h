#ifndef SALTUS_CORE_SRC_ENGINE_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SEARCH_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/src/memory.h"
#include "core/src/engine/stop_rules.h"
#include "core/src/strategies/strategy.h"
#include "saltus/engine.h"

namespace saltus::internal {

// One vector, named "x".
Layout VectorLayout(std::size_t size);

// What scoring one candidate gave.
struct Outcome {
  double fitness = kNoValue;
  std::int64_t steps = 0;
};

// The inside of an Engine, which the run loop drives too: it keeps a generation's results, turns
// the goal into "higher is better" for the strategy, and tracks the best and the stop rules.
class Search {
 public:
  // `settings` is complete.
  Search(Settings settings, Layout layout, ConstValues start);

  // The memory that a search needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, double other_bytes);

  // As in Engine.
  std::vector<Ticket> Pending() const;
  void Sample(Ticket ticket, Values candidate) const;
  bool Tell(Ticket ticket, double fitness);
  Report Update();
  void CopyMean(Values mean) const;
  void CopyBest(Values best) const;

  // For evaluators: consecutive members of this generation, unchecked.
  void SampleMembers(std::size_t first, std::span<const Values> candidates) const;
  // One outcome for each member, in place of any that were told.
  void TellAll(std::span<const Outcome> outcomes);
  // Adds a test of the mean to the last report, and judges the stop rules again.
  void RecordTest(double mean, double deviation);
  // Time counts from here.
  void StartClock();

  const Settings& settings() const { return settings_; }
  const pb::Config& config() const { return settings_.message; }
  const Layout& layout() const { return layout_; }
  const Report& report() const { return report_; }
  std::int64_t generation() const { return report_.generation; }
  std::size_t population() const { return fitness_.size(); }
  std::span<const float> mean() const { return strategy_->mean(); }
  std::span<const float> best() const { return best_.span(); }

 private:
  using Clock = std::chrono::steady_clock;

  void RequireIssued(Ticket ticket) const;
  void Record(std::size_t member, double fitness);
  // Fills the report's figures for this generation and keeps its best. False if all failed.
  bool Summarize();
  void Judge();

  Settings settings_;
  Layout layout_;
  double sign_;
  std::unique_ptr<Strategy> strategy_;

  mutable std::mutex results_mutex_;
  std::vector<double> fitness_;  // Times sign_, or NaN for a failure.
  std::vector<bool> told_;
  std::vector<double> succeeded_;  // Scratch.

  AlignedArray<float> best_;
  Report report_;
  Streaks streaks_;
  StopReason strategy_stop_ = StopReason::kNone;
  Clock::time_point started_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SEARCH_H_
