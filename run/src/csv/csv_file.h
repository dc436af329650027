#ifndef SALTUS_RUN_SRC_CSV_CSV_FILE_H_
#define SALTUS_RUN_SRC_CSV_CSV_FILE_H_

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "base/src/files.h"
#include "run/src/csv/csv.h"
#include "run/src/csv/dialect.h"
#include "run/src/csv/survey.h"

namespace saltus::internal {

// A CSV file, however it was saved, read once and in chunks.
class CsvFile {
 public:
  // Finds the header, with the help of any of its `names`, or refuses the file.
  CsvFile(const std::filesystem::path& path, std::span<const std::string> names);

  const Dialect& dialect() const { return dialect_; }
  // These three look at the first MiB, and come before ReadRows.
  std::vector<ColumnSurvey> Survey(std::span<const std::size_t> columns) const;
  DecimalMark MarkOf(std::span<const std::size_t> columns) const;
  // A low guess, from the first lines.
  double GuessRows() const;

  // Calls `take` for each row below the header.
  void ReadRows(const std::function<void(const CsvRow&)>& take);

 private:
  // Adds a chunk of the file to text_.
  void ReadMore();
  std::string_view Head() const;

  File file_;
  std::string text_;
  bool more_ = true;
  Dialect dialect_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_CSV_FILE_H_
