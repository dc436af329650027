#ifndef SALTUS_TASKS_SRC_TABLE_FEATURE_READER_H_
#define SALTUS_TASKS_SRC_TABLE_FEATURE_READER_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "run/src/csv/survey.h"
#include "tasks/src/table/cell_reader.h"
#include "tasks/src/table/table.h"

namespace saltus::internal {

// Reads a file's features into a table: numbers, TRUE and FALSE as 1 and 0, or text as categories.
class FeatureReader {
 public:
  // `surveys` starts with those of `columns`. The request, `cells` and `table` outlive the reader.
  FeatureReader(const TableRequest& request, std::span<const std::size_t> columns,
                std::span<const ColumnSurvey> surveys, CellReader& cells, Table& table);

  // Adds row number table.size.
  void Add(const CsvRow& row);
  // Refuses columns that only all their rows show to be unusable, and adds the notices.
  void Finish();

 private:
  using Kind = ColumnSurvey::Kind;

  struct Category {
    std::size_t index;
    std::int64_t first_line;
    std::size_t rows = 0;
  };

  struct Feature {
    std::size_t column;
    Kind kind;
    std::map<std::string, Category, std::less<>> categories{};
  };

  // A column that only the model can call text is otherwise one of numbers.
  Kind KindOf(const ColumnSurvey& survey) const;
  double ReadOther(const CsvRow& row, Feature& feature);
  double ReadCategory(const CsvRow& row, Feature& feature);
  void CountGap(const CsvRow& row, std::size_t column);
  void Store();
  void RequireCategories(const Feature& feature) const;
  void Notice();

  const TableRequest& request_;
  CellReader& cells_;
  Table& table_;
  std::string_view advice_;
  std::vector<Feature> features_;
  std::vector<double> waiting_;
  std::vector<std::size_t> without_origin_;
  std::string first_gap_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_FEATURE_READER_H_
