#ifndef SALTUS_CORE_SRC_JOURNAL_JOURNAL_H_
#define SALTUS_CORE_SRC_JOURNAL_JOURNAL_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "core/src/engine/search.h"
#include "core/src/journal/equal_points.h"
#include "core/src/journal/evaluations_file.h"
#include "core/src/journal/journal_file.h"
#include "saltus/minimize.h"

namespace saltus::internal {

// What one evaluation gave.
struct Trial {
  double fitness = kNoValue;
  std::string cause{};  // Of a failure.
};

// Keeps each evaluation of a search, and gives back those that an earlier process had paid for. One
// counts only for the very same point, so a run that takes another course never gets a wrong value.
class Journal {
 public:
  // Only rank 0 uses the folder. Refuses a search whose points are too long.
  Journal(const Search& search, std::filesystem::path folder,
          std::function<void(const std::string&)> notify);
  static void RequireFits(const Settings& settings, const Layout& layout);

  // Before Open, for an objective without noise. Where all variables are integers, Score then gives
  // a point that has succeeded before the same fitness again.
  void ReuseEqualPoints();

  // On rank 0, and without a change: whether the folder has any evaluation.
  bool HasEvaluations() const;
  // On all ranks, once the folder is locked and the search loaded.
  void Open();
  // On all ranks, after scoring. Brings the others' evaluations to rank 0.
  void Collect();

  // These are thread-safe, and for a ticket that is being scored. The seed tells its repeats apart.
  std::optional<double> Find(Ticket ticket, std::uint64_t seed) const;
  void Add(Ticket ticket, std::uint64_t seed, const Trial& trial, double seconds);
  // Finds the fitness, or else calls `evaluate` and adds what it gives, if anything.
  double Score(const Context& context, FunctionRef<std::optional<Trial>()> evaluate);

 private:
  using Key =
      std::tuple<std::int64_t, std::uint64_t, std::vector<double>>;  // Generation, seed, point.

  std::vector<double> PointOf(Ticket ticket) const;
  std::optional<double> Find(Ticket ticket, std::uint64_t seed,
                             const std::vector<double>& point) const;
  void Add(Ticket ticket, std::uint64_t seed, std::span<const double> point, const Trial& trial,
           double seconds);
  bool IsOfThisSearch(const pb::JournalRecord& record) const;
  void Write(const pb::JournalRecord& record);
  void Remember(const pb::JournalRecord& record);

  const Search& search_;
  std::filesystem::path folder_;
  std::function<void(const std::string&)> notify_;
  std::map<Key, double> known_;
  std::optional<EqualPoints> equal_points_;

  std::mutex mutex_;
  std::optional<JournalFile> file_;
  std::optional<EvaluationsFile> table_;
  std::string unsent_;  // What the other ranks need to hear of.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_JOURNAL_JOURNAL_H_
