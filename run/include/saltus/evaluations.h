#ifndef SALTUS_EVALUATIONS_H_
#define SALTUS_EVALUATIONS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "saltus/api.h"
#include "saltus/layout.h"

namespace saltus {

// A table with a row for each evaluation. A number that does not exist is NaN.
struct Evaluations {
  std::size_t size() const { return causes.size(); }
  // A choice is its index, and a variable whose condition did not hold is NaN.
  std::span<const double> point(std::size_t row) const {
    return std::span(points).subspan(row * names.size(), names.size());
  }

  // The tensors of a point, and a name for each of its values: a variable's, or such as "x[0]".
  std::vector<TensorShape> shapes{};
  std::vector<std::string> names{};
  std::map<std::string, std::vector<std::string>> choices{};  // Of the values that have any.
  // The objective, then the constraints' outputs, and then the others.
  std::vector<std::string> output_names{};

  std::vector<double> points{};  // End to end.
  std::map<std::string, std::vector<double>> outputs{};
  std::vector<bool> feasible{};             // It did not fail, and met every constraint.
  std::vector<std::string> causes{};        // Empty unless it failed.
  std::vector<std::int64_t> generations{};  // 0 is what comes before the first, such as the start.
  std::vector<std::int64_t> members{};
  std::vector<double> seconds{};  // Only a journal measures these.
};

// Reads the history in a run folder. Refuses a folder whose run kept none.
SALTUS_API Evaluations LoadHistory(const std::filesystem::path& folder);

}  // namespace saltus

#endif  // SALTUS_EVALUATIONS_H_
