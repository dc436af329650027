#ifndef SALTUS_TASKS_SRC_TABLE_LABELS_H_
#define SALTUS_TASKS_SRC_TABLE_LABELS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "run/src/csv/numbers.h"

namespace saltus::internal {

// More labels than these, in under twice as many rows, are measurements or identifiers.
inline constexpr std::size_t kFewLabels = 20;

// A column of names, such as classes or clients. Spellings of one number, as 1 and 1.0, are one
// name: the shortest of them, and of those the first in the order of bytes.
class Labels {
 public:
  // Adds a row. Returns whether its spelling is new.
  bool Add(std::string_view text, DecimalMark mark);
  // Puts the names in an order that the rows' order does not change: numbers first, then text.
  void Sort();

  // A spelling that was taken for an earlier one, if any.
  const std::string& respelled() const { return respelled_; }
  const std::vector<std::string>& names() const { return names_; }
  // What tells the names apart in any table: a number in C's shortest spelling, or else the text.
  const std::vector<std::string>& keys() const { return keys_; }
  std::uint32_t of_row(std::size_t row) const { return rows_[row]; }
  const std::vector<std::uint32_t>& rows() const { return rows_; }

 private:
  std::map<std::string, std::uint32_t, std::less<>> spellings_;
  std::map<double, std::uint32_t> numbers_;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  std::string respelled_;
  std::vector<std::uint32_t> rows_;
};

bool IsUtf8(std::string_view text);

// Two of the names that differ only in letter case, as: "A" and "a". Empty if there are none.
std::string FindCaseTwins(const std::vector<std::string>& names);

// The first few items of a list in a message, and a count of the others.
std::string ListSome(const std::vector<std::string>& items);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_LABELS_H_
