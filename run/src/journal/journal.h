#ifndef SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_
#define SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "run/src/history/history.h"
#include "run/src/journal/equal_points.h"
#include "run/src/journal/journal_file.h"
#include "run/src/loop/launch.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Keeps each evaluation of a search, and gives back those that an earlier process had paid for. One
// counts only for the very same point, so a run that takes another course never gets a wrong value.
class Journal {
 public:
  using Arrival = pb::JournalRecord::Arrival;
  using Relay = std::function<void(std::string_view records)>;

  // Only rank 0 uses the folder, where a resume refuses the journal of another problem. If the
  // problem is free of noise and all its variables are integers, equal points share one evaluation.
  // It passes all that it holds to the history, which only rank 0 may have.
  Journal(const Launch& launch, const Space& space, std::uint32_t checksum, bool noise_free,
          History* history);
  // Of longer points it could keep only a checksum, and only an asynchronous run settles for that.
  static bool HoldsPoints(const Layout& layout);
  static void RequireFits(const Settings& settings, const Layout& layout);

  // On all ranks, once the folder is locked and the search loaded. `generation` is the first that
  // will be scored, and points are scored in this precision. The search has had `arrivals`.
  void Open(std::int64_t generation, bool in_double, std::int64_t arrivals);
  // On all ranks, after scoring. Brings the others' evaluations to rank 0.
  void Collect();
  // While no thread scores. The other ranks then give each evaluation to the relay as it ends,
  // which is to bring it to Receive on rank 0.
  void set_relay(Relay relay) { relay_ = std::move(relay); }

  // For an asynchronous run: the first stored arrival whose number is at least this, or null.
  const Arrival* ArrivalFrom(std::int64_t number) const;
  // Whether it has this ticket, or a later one of the same generation.
  bool HasFrom(Ticket ticket) const;
  // Whether it has the first of the candidates' tickets with another point.
  bool Contradicts(const Candidates& candidates) const;

  // The rest is thread-safe. An arrival is sure to be on the disk only after Sync.
  void AddArrival(std::int64_t number, Ticket ticket, std::int64_t issued);
  void Sync();
  // The halves of Collect: every rank is to hear each one's news.
  std::string TakeNews();
  void HearNews(std::size_t rank, std::string_view news);
  void Receive(std::string_view records);

  // Find fills the evaluation's row, if it has been paid for.
  bool Find(const Candidates& candidates, const Evaluation& evaluation, Outcomes& outcomes) const;
  void Add(const Candidates& candidates, const Evaluation& evaluation, const Outcomes& outcomes,
           double seconds);

  bool reuses_equal_points() const { return equal_points_.has_value(); }
  // Fills the row from an equal point that has succeeded, and adds it. With none, it calls `pay`.
  void ReuseOr(const Candidates& candidates, const Evaluation& evaluation, Outcomes& outcomes,
               FunctionRef<void()> pay);

 private:
  using Key =
      std::tuple<std::int64_t, std::uint64_t, std::vector<double>>;  // Generation, seed, point.

  // A long point gives only its checksum.
  std::vector<double> PointOf(const Candidates& candidates, std::size_t member) const;
  bool IsOfThisSearch(const pb::JournalRecord& record) const;
  void ReadFile(std::int64_t generation, std::int64_t arrivals, std::string& ahead);
  void Write(const pb::JournalRecord& record);
  void AddToHistory(const pb::JournalRecord& record);
  void Remember(const pb::JournalRecord& record);

  const Launch& launch_;
  const Space& space_;
  std::vector<std::string> output_names_;
  std::uint32_t checksum_;
  bool in_double_ = false;
  std::map<Key, Trial> known_;
  std::set<Ticket> known_tickets_;
  std::vector<Arrival> arrivals_;  // By rising number.
  Relay relay_;
  std::optional<EqualPoints> equal_points_;

  std::mutex mutex_;
  std::optional<JournalFile> file_;
  History* history_;
  std::string unsent_;    // What rank 0 is to write.
  std::string unshared_;  // What the other ranks may reuse.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_
