#ifndef SALTUS_TASKS_SRC_TABLE_CELL_READER_H_
#define SALTUS_TASKS_SRC_TABLE_CELL_READER_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/src/csv/csv.h"
#include "tasks/src/table/columns.h"

namespace saltus::internal {

// Reads single cells of one file, and refuses them by line and column.
class CellReader {
 public:
  // `found` is the mark that the file's first rows show. The other arguments outlive the reader.
  CellReader(const TableRequest& request, const Dialect& dialect, DecimalMark found,
             std::vector<std::string>& notices);

  DecimalMark mark() const { return mark_; }
  // Refuses a row that ends before this column, since the row may be cut short or split wrongly.
  std::string_view Text(const CsvRow& row, std::size_t column) const {
    if (column >= row.cells.size()) Reject(row.line, column, "the cell is missing from its row");
    return row.cells[column];
  }
  // NaN if the cell marks a missing value. `advice` ends the refusal of any other text.
  double Number(const CsvRow& row, std::size_t column, std::string_view advice);
  void RequireUtf8(const CsvRow& row, std::size_t column) const;

  // Such as: line 5, column 2 ("mass").
  std::string Place(std::int64_t line, std::size_t column) const;
  [[noreturn]] void Reject(std::int64_t line, std::size_t column, std::string_view problem) const;

 private:
  // For a number that the other decimal mark would read differently.
  void Doubt(const CsvRow& row, std::size_t column, double value);
  [[noreturn]] void RejectMark(const CsvRow& row, std::size_t column) const;
  std::string_view MarkSetting() const;

  const TableRequest& request_;
  const Dialect& dialect_;
  std::vector<std::string>& notices_;
  DecimalMark mark_;
  bool doubts_mark_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_CELL_READER_H_
