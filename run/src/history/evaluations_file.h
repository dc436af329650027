#ifndef SALTUS_RUN_SRC_HISTORY_EVALUATIONS_FILE_H_
#define SALTUS_RUN_SRC_HISTORY_EVALUATIONS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/src/files.h"
#include "core/src/ranking/table.h"

namespace saltus::internal {

inline constexpr std::string_view kEvaluationsFile = "evaluations.csv";

// What comes before a name in the header, if another column has that name.
inline constexpr std::string_view kVariablePrefix = "variable ";
inline constexpr std::string_view kOutputPrefix = "output ";

// Writes a table as CSV. docs/history.md gives the columns.
class EvaluationsFile {
 public:
  // Members have no seconds and no causes, and in an archive they have cells.
  enum class Kind : std::uint8_t { kHistory, kMembers };

  // The config and the rows outlive it. The first Write replaces the file, atomically.
  EvaluationsFile(std::filesystem::path path, const pb::Config& config, const Space& space,
                  const Evaluations& rows, Kind kind = Kind::kHistory);

  // Adds the rows that the file lacks. It starts afresh if the table has a new column.
  void Write();
  // The table's rows from this one on have changed.
  void Retract(std::size_t first);
  void Sync();

  std::size_t rows_written() const { return ends_.empty() ? 0 : ends_.size() - 1; }

 private:
  struct Value {
    std::size_t position;
    const pb::VariableConfig* variable;
  };

  std::string Header() const;
  void AppendRow(std::size_t row, std::string& text) const;
  void WriteRows(File& file);

  std::filesystem::path path_;
  const Evaluations& rows_;
  Kind kind_;
  bool has_cells_;
  std::vector<Value> values_;
  std::vector<const std::vector<double>*> outputs_;
  std::optional<File> file_;
  std::vector<std::uint64_t> ends_;  // Of the header, and of each row.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_HISTORY_EVALUATIONS_FILE_H_
