#ifndef SALTUS_TASKS_SRC_TABLE_TABLE_H_
#define SALTUS_TASKS_SRC_TABLE_TABLE_H_

#include <span>
#include <string>
#include <vector>

#include "tasks/src/table/columns.h"
#include "tasks/src/table/labels.h"

namespace saltus::internal {

inline constexpr std::size_t kMostClasses = 10'000;

// The columns that were asked for of a CSV file, in the file's order of rows.
struct Table {
  // Features are floats, but measured from a typical value, so that a column such as a time keeps
  // its detail.
  void Row(std::size_t row, std::span<double> values) const;
  std::uint32_t Checksum() const;

  std::size_t size = 0;
  std::vector<std::string> features;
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

// Refuses what it cannot read, with its line and column.
Table ReadTable(const TableRequest& request);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TABLE_H_
