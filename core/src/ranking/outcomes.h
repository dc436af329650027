#ifndef SALTUS_CORE_SRC_RANKING_OUTCOMES_H_
#define SALTUS_CORE_SRC_RANKING_OUTCOMES_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/src/bytes.h"

namespace saltus::internal {

// What an evaluation gives. Its outputs come in this order.
struct OutcomeColumns {
  std::size_t objectives = 1;
  std::size_t constraints = 0;
  std::size_t descriptors = 0;
  // The side lists that are kept.
  bool causes = false;
  bool bytes = false;

  std::size_t outputs() const { return objectives + constraints + descriptors; }
};

// What scoring gave, in the user's own units and sign: one table of doubles, with a row for each
// member. Threads may write different rows at once, and doing so allocates nothing.
class Outcomes {
 public:
  explicit Outcomes(const OutcomeColumns& columns, std::size_t rows = 0);

  // New rows have failed, and took no steps. The others keep what they hold.
  void Resize(std::size_t rows);
  std::size_t size() const { return rows_; }
  const OutcomeColumns& columns() const { return columns_; }

  std::span<double> outputs(std::size_t row) { return {&table_[row * width_], width_ - 1}; }
  std::span<const double> outputs(std::size_t row) const {
    return {&table_[row * width_], width_ - 1};
  }
  // The first objective.
  double& fitness(std::size_t row) { return table_[row * width_]; }
  double fitness(std::size_t row) const { return table_[row * width_]; }
  double& steps(std::size_t row) { return table_[(row + 1) * width_ - 1]; }
  double steps(std::size_t row) const { return table_[(row + 1) * width_ - 1]; }

  // Whether any output is NaN or an infinity.
  bool failed(std::size_t row) const {
    return !std::ranges::all_of(outputs(row), [](double value) { return std::isfinite(value); });
  }

  // Why a row failed, if its evaluator knows.
  std::string& cause(std::size_t row) { return causes_[row]; }
  const std::string& cause(std::size_t row) const { return causes_[row]; }
  // What an evaluator passes to its problem, such as what a member observed.
  std::string& bytes(std::size_t row) { return bytes_[row]; }
  const std::string& bytes(std::size_t row) const { return bytes_[row]; }

  // Sets a row's outputs to their means over `count` rows of another table.
  void SetToMean(std::size_t row, const Outcomes& repeats, std::size_t first, std::size_t count);

  // One whole row, on its way to a table with the same columns in another process.
  void Pack(std::size_t row, std::string& message) const;
  void Unpack(std::size_t row, ByteReader& message);

 private:
  OutcomeColumns columns_;
  std::size_t width_;  // The outputs, and then the steps.
  std::size_t rows_ = 0;
  std::vector<double> table_;
  std::vector<std::string> causes_;
  std::vector<std::string> bytes_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_OUTCOMES_H_
