#ifndef SALTUS_RUN_SRC_HISTORY_READER_H_
#define SALTUS_RUN_SRC_HISTORY_READER_H_

#include <filesystem>
#include <string>
#include <vector>

#include "core/src/ranking/table.h"

namespace saltus::internal {

// In place of the index of a choice that the variable does not have.
inline constexpr double kUnknownChoice = -1;

struct ReadingNotes {
  // The declared outputs that have no column.
  std::vector<std::string> absent{};
  // Whether it has the columns that a run writes.
  bool from_run = false;
};

// Adds the rows of a CSV file, however it was saved, and matches its columns by name. Points need
// not be within their bounds. If the objective has no column, `other_objective` stands in for it.
ReadingNotes ReadEvaluations(const std::filesystem::path& path, EvaluationTable& table,
                             const std::string& other_objective = "");

// Refuses a table that holds kUnknownChoice.
void RequireKnownChoices(const EvaluationTable& table, const std::filesystem::path& path);

// The history file in a run folder. Refuses a folder that has none.
std::filesystem::path HistoryIn(const std::filesystem::path& folder);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_HISTORY_READER_H_
