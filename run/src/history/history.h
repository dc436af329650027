#ifndef SALTUS_RUN_SRC_HISTORY_HISTORY_H_
#define SALTUS_RUN_SRC_HISTORY_HISTORY_H_

#include <optional>

#include "core/src/engine/candidates.h"
#include "core/src/ranking/outcomes.h"
#include "run/src/history/evaluations_file.h"
#include "run/src/loop/launch.h"

namespace saltus::internal {

// Every evaluation of a run, on rank 0: in memory, and in its folder if it has one.
class History {
 public:
  // Whether a run keeps one.
  static bool IsKept(const pb::Config& config, const Layout& layout);
  static void RequireFits(const Settings& settings, const Layout& layout);

  // Both outlive it.
  History(const Launch& launch, const Space& space);

  // On a resume, once any journal has added its evaluations: takes the rest of those that the
  // report counts from the folder.
  void Reload(const Report& report);

  // A generation's evaluations may come in any order, until one of another generation does.
  void Add(EvaluationTable::Origin origin, std::span<const double> point, const Trial& trial);
  // All that was scored, with points in this precision.
  void Add(const Candidates& candidates, const Outcomes& outcomes, bool in_double);
  // Puts the latest generation in the order of its members.
  void Sort();

  // These bring the file up to date.
  void Write();
  void Sync();

  Evaluations Take() && { return std::move(table_).Take(); }

 private:
  void AddEarlier(const std::filesystem::path& path, std::int64_t last_generation);

  const Launch& launch_;
  EvaluationTable table_;
  std::optional<EvaluationsFile> file_;
  std::size_t generation_begin_ = 0;
  bool sorted_ = true;
  double written_at_ = 0;  // On the steady clock.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_HISTORY_HISTORY_H_
