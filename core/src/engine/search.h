#ifndef SALTUS_CORE_SRC_ENGINE_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SEARCH_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/src/memory.h"
#include "core/src/engine/results.h"
#include "core/src/engine/saved_search.h"
#include "core/src/engine/stop_rules.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// One vector, named "x".
Layout VectorLayout(std::size_t size);

// What scoring one candidate gave.
struct Outcome {
  double fitness = kNoValue;
  std::int64_t steps = 0;
};

// The inside of an Engine, which the run loop drives too: it keeps the results, turns the goal
// into "higher is better" for the strategy, and tracks the best and the stop rules.
class Search {
 public:
  // `settings` is complete, and its start_weights replace `start`. If Load is to follow, neither is
  // read.
  Search(Settings settings, Layout layout, ConstValues start, bool will_load = false);

  // The memory that a search needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, double other_bytes);

  // As in Engine.
  std::vector<Ticket> Pending() const;
  void Sample(Ticket ticket, Values candidate) const;
  bool Tell(Ticket ticket, double fitness);
  std::int64_t TellLog(std::span<const LogEntry> log);
  bool Ready() const;
  Report Update();
  void CopyMean(Values mean) const;
  void CopyBest(Values best) const;
  std::uint64_t CurrentFingerprint() const;
  void Save(const std::filesystem::path& path) const;
  // Takes the state that follows `saved`, in place, and keeps its own settings. After an exception
  // the search is fit only for another Load.
  void Load(const SavedSearch& saved, ArchiveReader& archive);

  // For evaluators: consecutive members of this generation, unchecked.
  void SampleMembers(std::size_t first, std::span<const Values> candidates) const;
  // One outcome for each member. A member that was told already keeps its result.
  void TellAll(std::span<const Outcome> outcomes);
  // Adds a test of the mean to the last report, and judges the stop rules again.
  void RecordTest(double mean, double deviation);
  // The current mean, which scored `test`, or an earlier one that was kept for scoring better.
  std::span<const float> BestTested(double test) const;
  void KeepIfBestTested(double test);
  // Lets a search that stopped as failed try again, since the cause may have been mended.
  void ForgiveFailures();
  // Time counts on from here.
  void StartClock();

  const Settings& settings() const { return settings_; }
  const pb::Config& config() const { return settings_.message; }
  const Layout& layout() const { return layout_; }
  const Report& report() const { return report_; }
  std::int64_t generation() const { return report_.generation; }
  std::size_t population() const { return config().population(); }
  std::span<const float> mean() const { return strategy_->MeanAt(generation()); }
  std::span<const float> best() const { return best_.span(); }

 private:
  using Clock = std::chrono::steady_clock;

  void RequireIssued(Ticket ticket) const;
  [[noreturn]] static void RefuseSecondResult(Ticket ticket);
  void Record(Ticket ticket, double fitness);
  std::uint64_t FingerprintAt(std::int64_t generation) const;
  std::size_t Quorum() const;
  // Fills the report's figures from scored_, and keeps their best.
  void Summarize();
  void ReadClock();
  void Judge();

  Settings settings_;
  Layout layout_;
  double sign_;
  std::unique_ptr<Strategy> strategy_;
  std::uint32_t identity_ = 0;

  mutable std::mutex results_mutex_;
  Results results_;                                             // Times sign_.
  mutable std::map<std::int64_t, std::uint64_t> fingerprints_;  // A cache, by generation.
  std::vector<Scored> scored_;                                  // Scratch.
  std::vector<double> succeeded_;                               // Scratch.

  AlignedArray<float> best_;
  AlignedArray<float> best_tested_;  // Empty until a test.
  double best_test_ = kNoValue;
  Report report_;
  Streaks streaks_;
  StopReason strategy_stop_ = StopReason::kNone;
  Clock::time_point started_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SEARCH_H_
