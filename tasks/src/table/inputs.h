#ifndef SALTUS_TASKS_SRC_TABLE_INPUTS_H_
#define SALTUS_TASKS_SRC_TABLE_INPUTS_H_

#include <span>
#include <string>
#include <vector>

#include "tasks/src/table/table.h"

// A network's inputs for a table: one for each feature of numbers, and one for each category of a
// feature of text, which is 1 in that category's rows and 0 in the others.
namespace saltus::internal {

inline constexpr std::size_t kMostTableInputs = 100'000;

// The first input of each feature, and then the number of inputs.
std::vector<std::size_t> InputOffsets(const Categories& categories);

// The categories that occur in these rows, sorted, so that the rows' order does not matter.
Categories CategoriesIn(const Table& table, std::span<const std::uint32_t> rows);

// Gives the table a model's categories. A cell with any other becomes missing, with a notice.
void AdoptCategories(Table& table, const Categories& categories);

// Reads a table's rows as inputs, which are NaN where a feature is missing.
class InputReader {
 public:
  explicit InputReader(const Table& table);

  std::size_t size() const { return offsets_.back(); }
  // The values last until the next call.
  std::span<double> Read(std::size_t row);

 private:
  const Table& table_;
  std::vector<std::size_t> offsets_;
  std::vector<double> features_;
  std::vector<double> inputs_;  // Empty if no feature is text.
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_INPUTS_H_
