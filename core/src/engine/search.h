#ifndef SALTUS_CORE_SRC_ENGINE_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SEARCH_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/src/memory.h"
#include "core/src/engine/ledger.h"
#include "core/src/engine/point.h"
#include "core/src/engine/results.h"
#include "core/src/engine/saved_search.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus::internal {

// What scoring one candidate gave.
struct Outcome {
  double fitness = kNoValue;
  std::int64_t steps = 0;
};

struct SearchOptions {
  bool will_load = false;  // Load is to follow, so the start is not read.
  Team* team = &Team::Alone();
  std::uint32_t data_checksum = 0;  // A resume is refused if it has changed.
  Bounds bounds{};
  // With variables, bounds or cma_es, the start is scored before the first generation.
  bool scores_start = false;
};

// The inside of an Engine, which the run loop drives too: it keeps the results, turns the goal
// into "higher is better" for the strategy, and tracks the best and the stop rules.
class Search {
 public:
  // `settings` is complete. It begins where Start says.
  Search(Settings settings, Layout layout, ConstValues start, const SearchOptions& options = {});

  // The memory that a search needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, double other_bytes);

  // As in Engine.
  std::vector<Ticket> Pending() const;
  void Sample(Ticket ticket, Values candidate) const;
  bool Tell(Ticket ticket, double fitness);
  std::int64_t TellLog(std::span<const LogEntry> log);
  bool Ready() const;
  const Report& Update();
  void CopyMean(Values mean) const;
  void CopyBest(Values best) const;
  std::uint64_t CurrentFingerprint() const;
  void Save(const std::filesystem::path& path) const;
  // Takes the state that follows `saved`, in place, and keeps its own settings. After an exception
  // the search is fit only for another Load.
  void Load(const SavedSearch& saved, ArchiveReader& archive);

  // For evaluators: what is to be scored now, which is this generation or else only the start.
  std::size_t members_to_score() const { return start_pending_ ? 1 : population(); }
  Ticket TicketOf(std::size_t member) const {
    return {start_pending_ ? -1 : generation(), static_cast<std::int64_t>(member)};
  }
  bool start_pending() const { return start_pending_; }
  // Consecutive members, unchecked.
  void SampleMembers(std::size_t first, std::span<const Values> candidates) const;
  void FactorMember(std::size_t member, std::span<float> factors) const {
    strategy_->Factor(TicketOf(member), factors);
  }
  // One outcome for each member. A member that was told already keeps its result.
  void TellAll(std::span<const Outcome> outcomes);
  void TellStart(double fitness);
  // As in Ledger.
  void TestIfDue(std::int64_t period, FunctionRef<TestScore()> test) {
    if (ledger_.TestIfDue(period, mean(), test)) observed_at_best_ = observed_;
  }

  // A policy's observations in training: so far, and when best_tested() was tested.
  void Observe(const Moments& more) { observed_.Merge(more); }
  const Moments& observed() const { return observed_; }
  const Moments& observed_at_best() const {
    return best_tested().data() == mean().data() ? observed_ : observed_at_best_;
  }

  Ledger& ledger() { return ledger_; }
  Team& team() const { return team_; }
  const Settings& settings() const { return settings_; }
  const pb::Config& config() const { return settings_.message; }
  const Space& space() const { return space_; }
  const Layout& layout() const { return space_.layout(); }
  std::uint32_t data_checksum() const { return data_checksum_; }
  const Report& report() const { return ledger_.report(); }
  std::int64_t generation() const { return report().generation; }
  std::size_t population() const { return strategy_->population(); }

  // In the precision that the search keeps points in.
  void WithMean(FunctionRef<void(ConstValues)> use) const;
  ConstValues best() const { return best_.values(); }

  // The mean of a network's search.
  std::span<const float> mean() const {
    return weights_.empty() ? std::get<std::span<const float>>(strategy_->MeanAt(generation()))
                            : weights_.span();
  }
  // Of the means that were tested, or the current one while none was.
  std::span<const float> best_tested() const {
    return ledger_.BestTested(mean(), report().test_mean);
  }
  bool started_in_double() const { return started_in_double_; }

 private:
  void RequireIssued(Ticket ticket) const;
  [[noreturn]] static void RefuseSecondResult(Ticket ticket);
  void Record(Ticket ticket, double fitness);
  std::uint64_t FingerprintAt(std::int64_t generation) const;

  // Fills the report's figures from scored_, and keeps their best.
  void Summarize();

  // Brings what is derived from the strategy up to date.
  void FollowStrategy();

  Settings settings_;
  Space space_;
  Team& team_;
  std::uint32_t data_checksum_;
  bool scores_start_;
  std::int64_t max_staleness_;
  double sign_;
  std::unique_ptr<Strategy> strategy_;
  std::uint32_t identity_ = 0;
  bool started_in_double_;
  bool start_pending_;

  mutable std::mutex results_mutex_;
  Results results_;                                             // Times sign_.
  mutable std::map<std::int64_t, std::uint64_t> fingerprints_;  // A cache, by generation.
  std::vector<Scored> scored_;                                  // Scratch.
  std::vector<double> succeeded_;                               // Scratch.

  Point best_;
  AlignedArray<float> weights_;  // A network's mean, unless the strategy has it as it is.
  Ledger ledger_;
  Moments observed_;
  Moments observed_at_best_;
};

// Engine::Load. A `config`, if not null, replaces the saved one.
std::unique_ptr<Search> LoadSearch(const std::filesystem::path& path, const Config* config);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SEARCH_H_
