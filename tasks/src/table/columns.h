#ifndef SALTUS_TASKS_SRC_TABLE_COLUMNS_H_
#define SALTUS_TASKS_SRC_TABLE_COLUMNS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "run/src/csv/dialect.h"

namespace saltus::internal {

// Which columns of a file to read. Names match in any letter case, unless one matches exactly.
struct TableRequest {
  enum class Target : std::uint8_t { kNone, kNumbers, kClasses };

  bool trains() const { return kind != Target::kNone; }

  std::filesystem::path path;
  // Empty for all that nothing else here names.
  std::vector<std::string> features{};
  Target kind = Target::kNone;
  std::string target{};  // Empty for the last column.
  // If any. It may be absent from a table that has no target.
  std::string client{};
  std::vector<std::string> ignore{};
  // For numbers that leave it open.
  DecimalMark mark = DecimalMark::kOpen;
  // It was given for another file, so a number that depends on it gets a notice.
  bool mark_is_borrowed = false;
  // Typical values of the features, if they are known.
  std::vector<double> origins{};
  // Which features a model takes as text. For training, the cells decide.
  std::vector<bool> is_text{};
  bool allows_gaps = true;  // Missing values among the features.
};

// Where they are, by their place in a row.
struct Columns {
  // Refuses a header that lacks a name, or has one twice.
  Columns(const TableRequest& request, const Dialect& dialect);

  std::vector<std::size_t> features;
  std::optional<std::size_t> target;
  std::optional<std::size_t> client;
  // The first, if it has no name. It is taken for an index.
  std::optional<std::size_t> index;
  // Each column's name as a model stores it: in lower case, unless that is another's too.
  std::vector<std::string> stored_names;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_COLUMNS_H_
