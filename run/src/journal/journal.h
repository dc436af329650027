#ifndef SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_
#define SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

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
  // Only rank 0 uses the folder, where a resume refuses the journal of another problem. If the
  // problem is free of noise and all its variables are integers, equal points share one evaluation.
  // It passes all that it holds to the history, which only rank 0 has.
  Journal(const Launch& launch, const Space& space, std::uint32_t checksum, bool noise_free,
          History* history);
  // Refuses points that are too long.
  static void RequireFits(const Settings& settings, const Layout& layout);

  // On all ranks, once the folder is locked and the search loaded. `generation` is the first that
  // will be scored, and points are scored in this precision.
  void Open(std::int64_t generation, bool in_double);
  // On all ranks, after scoring. Brings the others' evaluations to rank 0.
  void Collect();

  // The rest is thread-safe. Find fills the evaluation's row, if it has been paid for.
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

  std::vector<double> PointOf(const Candidates& candidates, std::size_t member) const;
  bool IsOfThisSearch(const pb::JournalRecord& record) const;
  void Write(const pb::JournalRecord& record);
  void AddToHistory(const pb::JournalRecord& record);
  void Remember(const pb::JournalRecord& record);

  const Launch& launch_;
  const Space& space_;
  std::vector<std::string> output_names_;
  std::uint32_t checksum_;
  bool in_double_ = false;
  std::map<Key, Trial> known_;
  std::optional<EqualPoints> equal_points_;

  std::mutex mutex_;
  std::optional<JournalFile> file_;
  History* history_;
  std::string unsent_;  // What the other ranks need to hear of.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_JOURNAL_H_
