#ifndef SALTUS_CORE_SRC_RANKING_TABLE_H_
#define SALTUS_CORE_SRC_RANKING_TABLE_H_

#include <span>
#include <string>
#include <utility>

#include "base/src/function_ref.h"
#include "core/src/ranking/requirements.h"
#include "core/src/ranking/trial.h"
#include "core/src/space/space.h"
#include "saltus/evaluations.h"

namespace saltus::internal {

// Builds the Evaluations of one search, a row at a time.
class EvaluationTable {
 public:
  struct Origin {
    std::int64_t generation = 0;
    std::int64_t member = 0;
    double seconds = kNoValue;
  };

  using Place = std::pair<std::int64_t, std::int64_t>;

  // The config is complete. The space outlives the table. Without points, each one is empty.
  EvaluationTable(const pb::Config& config, const Space& space, bool with_points = true);

  // A trial with no cause and no fitness stands for a point that has not been evaluated.
  void Add(Origin origin, std::span<const double> point, const Trial& trial);
  // Orders the rows from `first` on by `key`, and keeps the order of equal ones.
  void SortFrom(std::size_t first, FunctionRef<Place(std::size_t row)> key);
  void Reserve(std::size_t rows);

  const Evaluations& rows() const { return rows_; }
  Evaluations Take() && { return std::move(rows_); }
  const Space& space() const { return space_; }
  // As OutputNames gives them.
  const std::vector<std::string>& declared() const { return declared_; }
  Trial TrialAt(std::size_t row) const;

 private:
  // Calls visit(column, width).
  template <class Visit>
  void ForEachColumn(Visit visit);
  void AddColumnsFor(const Outputs& extras);

  const Space& space_;
  std::vector<std::string> declared_;
  Requirements requirements_;
  Evaluations rows_;
  std::size_t declared_columns_;
  std::vector<double> outputs_;  // Scratch.
};

// A name for each value of a point: its variable's, or such as "x[0]".
std::vector<std::string> ValueNames(const pb::Config& config, const Space& space);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_TABLE_H_
