#ifndef SALTUS_CORE_SRC_ENGINE_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SEARCH_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/src/collections/collection.h"
#include "core/src/engine/candidates.h"
#include "core/src/engine/ledger.h"
#include "core/src/engine/results.h"
#include "core/src/engine/saved_search.h"
#include "core/src/guides/guide.h"
#include "core/src/ranking/ranking.h"
#include "core/src/strategies/strategy_kinds.h"
#include "core/src/weights/point.h"

namespace saltus::internal {

struct SearchOptions {
  bool will_load = false;  // Load is to follow, so the start is not read.
  Team* team = &Team::Alone();
  std::uint32_t data_checksum = 0;  // Its owner's, which is only saved.
  Bounds bounds{};
  // A run on a function or a command drives it. Where points are kept in double, the start is then
  // scored before the first generation.
  bool seeks_best_point = false;
  bool start_is_final = false;  // The config's start_weights do not replace it.
  bool watched = true;          // Otherwise only the last report needs a collection's figures.
};

// One generation's tickets and results, and the best point so far. It is the inside of an Engine,
// and a run drives it too.
class Search {
 public:
  // `settings` is complete. It begins where Start says.
  Search(Settings settings, Layout layout, ConstValues start, const SearchOptions& options = {});

  // The memory that a search needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, double other_bytes);

  // As in Engine.
  std::vector<Ticket> Pending() const;
  void Sample(Ticket ticket, Values candidate) const;
  bool Tell(Ticket ticket, std::span<const double> outputs);
  void TellPoint(ConstValues point, std::span<const double> outputs);
  std::int64_t TellLog(std::span<const LogEntry> log);
  bool Ready() const;
  const Report& Update();
  void CopyMean(Values mean) const;
  void CopyBest(Values best) const;
  std::uint64_t CurrentFingerprint() const;

  // For a run: this generation, and a row of outcomes for each of its members. A member that was
  // told already keeps its result.
  Candidates candidates() const { return {config(), space_, *distribution_, generation()}; }
  void Tell(const Outcomes& outcomes);
  // Undoes that, after an Update that threw and changed nothing.
  void TakeBack(const Outcomes& outcomes);
  const OutcomeColumns& columns() const { return ranking_.columns(); }
  const std::vector<std::string>& output_names() const { return output_names_; }

  // For an asynchronous run. Until the next update, the member is this draft, which is not null.
  Streamer& streamer() const { return dynamic_cast<Streamer&>(*strategy_); }
  void Adopt(std::size_t member, Ticket ticket, std::shared_ptr<const Draft> draft);

  // Counts evaluations that the strategy is not to learn from, such as those of given points before
  // a run's first generation, and keeps the best.
  void TellGiven(const Candidates& given, const Outcomes& outcomes);
  // Takes a point of the space as the best, if it is better. It costs nothing, and moves nothing.
  bool Offer(std::span<const double> point, Trial trial);
  // Gives any surrogate, front or archive a point that was evaluated outside the generations.
  void Remember(std::span<const double> point, const Trial& trial, Ticket ticket = kToldTicket);
  void StartFrom(const Experience& experience);

  // Null, unless the config has several objectives or a descriptor.
  const Collection* collection() const { return collection_.get(); }
  Evaluations CopyCollection() const;
  // The collection's figures as they would be in a last report.
  Report FinalFigures();
  // For the members that join it from now on.
  void set_context(std::vector<double> context) { context_ = std::move(context); }

  // `more` writes and reads the sections of the search's owner. Sections that neither knows are
  // kept, and saved again.
  void Save(const std::filesystem::path& path, FunctionRef<void(CheckpointWriter&)> more) const;
  // Takes the state that follows `saved`, which has this layout, and keeps its own settings. After
  // an exception the search is fit only for another Load.
  void Load(const SavedSearch& saved, CheckpointReader& checkpoint, FunctionRef<void()> more);

  Ledger& ledger() { return ledger_; }
  const Report& report() const { return ledger_.report(); }
  const Settings& settings() const { return settings_; }
  const Space& space() const { return space_; }
  bool started_in_double() const { return started_in_double_; }
  const Ranking& ranking() const { return ranking_; }
  // Whether the start was scored, and no candidate has beaten it.
  bool start_is_best() const { return start_is_best_; }
  // Whether the best point came through Offer.
  bool best_is_told() const { return best_is_told_; }
  Quality best_quality() const { return {report().best_ever, report().violation}; }
  Trial best_trial() const;
  // The best point, in the precision that points are kept in.
  ConstValues best() const { return best_.values(); }
  // The strategy's mean. Unless the space transforms it, it is a point too.
  ConstValues coordinates() const { return distribution_->MeanAt(generation()); }
  // Whether the best point is the mean, whatever single results say.
  bool noisy() const { return noisy_; }
  bool SeesNoise() const { return strategy_->SeesNoise(); }
  // Whether the last update was an estimate with a few results far from the others.
  bool saw_outliers() const { return saw_outliers_; }

 private:
  const pb::Config& config() const { return settings_.message; }
  std::int64_t generation() const { return report().generation; }
  std::size_t population() const { return distribution_->population(); }
  double sigma() const { return guide_ ? guide_->sigma() : strategy_->SigmaAt(generation()); }

  void RequireIssued(Ticket ticket) const;
  [[noreturn]] static void RefuseSecondResult(Ticket ticket);
  void Record(Ticket ticket, std::span<const double> outputs);
  // Notes all but the point itself.
  void KeepAsBest(Quality quality, Trial trial);
  std::uint64_t FingerprintAt(std::int64_t generation) const;
  // As the report counts them, with so many repeats that did not fail among them.
  std::int64_t FailedEvaluations(std::size_t members, std::int64_t sound_repeats) const;
  // Fills the report's figures, and keeps the best point.
  void Count(const Ranking::Summary& summary);
  // Updates the strategy with a population that has been ranked.
  Ending Teach(const Ranking::Summary& summary, const Outcomes& outcomes, std::span<Scored> merits);
  void RetreatIfLost(const Ranking::Summary& summary, const Outcomes& outcomes);
  Ending FollowStrategy();

  // Gives the collection and the explorer the results that are told.
  void Explore();
  // Returns its member in the collection, whose point and extras the caller must fill in, or null.
  Member* Admit(Finding& finding, Ticket ticket);
  void SettleCollection();
  void DescribeCollection();

  Ending FollowGuide();
  // Returns whether it moved the mean.
  bool MoveToToldBest();
  // The outputs are the average of this generation's, which may all be `estimated` at the mean.
  void KeepMeanAsBest(bool estimated);
  // Lets any guide settle the coming generation.
  void Plan();

  Settings settings_;
  Space space_;
  std::uint32_t data_checksum_;
  std::int64_t max_staleness_;
  std::vector<std::string> output_names_;
  Ranking ranking_;
  std::unique_ptr<Strategy> strategy_;
  Explorer* explorer_ = nullptr;  // The strategy, if it is one.
  std::unique_ptr<Collection> collection_;
  std::unique_ptr<Guide> guide_;                // Mostly there is none.
  const Distribution* distribution_ = nullptr;  // The guide, or else the strategy.
  std::uint32_t identity_ = 0;
  bool noisy_;
  bool started_in_double_;
  bool retreats_;
  bool watched_;
  bool start_is_best_ = false;
  bool best_is_told_ = false;
  bool saw_outliers_ = false;
  bool moves_to_best_ = false;  // At the next update, if that is still a point that was told.

  mutable std::mutex results_mutex_;
  Results results_;
  mutable std::map<std::int64_t, std::uint64_t> fingerprints_;  // A cache, by generation.
  // Scratch: what an update uses.
  Outcomes told_;
  std::vector<Scored> merits_;
  std::vector<Finding> findings_;
  std::vector<double> context_;
  std::int64_t sound_repeats_ = 0;  // Of the members that failed.

  std::map<std::int64_t, Outputs> extras_;  // Of this generation's members that have any.

  std::vector<std::pair<Ticket, std::shared_ptr<const Draft>>> adopted_;  // By member.

  Point best_;
  Trial best_trial_;  // Its fitness is the report's.
  Ledger ledger_;
  std::vector<Section> unknown_sections_;
};

// Engine::Load. A `config`, if not null, changes the saved one.
std::unique_ptr<Search> LoadSearch(const std::filesystem::path& path, const Config* config);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SEARCH_H_
