#ifndef SALTUS_EVALUATIONS_H_
#define SALTUS_EVALUATIONS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "saltus/layout.h"

namespace saltus {

// A table with a row for each evaluation, or for each member of a front or an archive. A number
// that does not exist is NaN.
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
  // The objectives, the constraints' outputs, the descriptors, and then the others.
  std::vector<std::string> output_names{};

  std::vector<double> points{};  // End to end.
  std::map<std::string, std::vector<double>> outputs{};
  std::vector<bool> feasible{};             // It did not fail, and met every constraint.
  std::vector<std::string> causes{};        // Empty unless it failed.
  std::vector<std::int64_t> generations{};  // 0 is what comes before the first, such as the start.
  std::vector<std::int64_t> members{};      // In a front or an archive, the row's own number.
  std::vector<double> seconds{};            // Only a journal measures these.

  std::vector<std::int64_t> cells{};  // Only in an archive.
  // Only for the members of a policy with a normaliser: each row's means, and then its deviations.
  std::vector<double> contexts{};
};

}  // namespace saltus

#endif  // SALTUS_EVALUATIONS_H_
