#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_H_

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "tasks/src/table/columns.h"
#include "tasks/src/table/labels.h"

namespace saltus::internal {

inline constexpr std::size_t kMostClasses = 10'000;
inline constexpr std::size_t kMostCategories = 1'000;  // Of one feature.

// For each feature its categories, or none if it is a number.
using Categories = std::vector<std::vector<std::string>>;

inline bool HasText(const Categories& categories) {
  return std::any_of(categories.begin(), categories.end(),
                     [](const auto& names) { return !names.empty(); });
}

// The columns that were asked for of a CSV file, in the file's order of rows.
struct Table {
  // Features are floats, but measured from a typical value, so that a column such as a time keeps
  // its detail. Text is the index of its category, and a missing value is NaN.
  void Row(std::size_t row, std::span<double> values) const;
  // One feature, without its origin.
  float at(std::size_t row, std::size_t feature) const {
    return chunks[row / chunk_rows][row % chunk_rows * features.size() + feature];
  }
  float& at(std::size_t row, std::size_t feature) {
    return chunks[row / chunk_rows][row % chunk_rows * features.size() + feature];
  }
  std::uint32_t Checksum() const;

  std::size_t size = 0;
  std::vector<std::string> features;
  Categories categories;
  std::size_t gaps = 0;  // Missing values among the features.
  std::string target;
  std::vector<double> origins;
  std::size_t chunk_rows = 1;
  std::vector<std::vector<float>> chunks;
  // Each is empty unless it was asked for.
  std::vector<double> numbers;
  Labels classes;
  Labels clients;
  // What the user should know about how it was read.
  std::vector<std::string> notices;
};

// Refuses what it cannot read, with its line and column. Leaves out rows that lack the target.
Table ReadTable(const TableRequest& request);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_H_
