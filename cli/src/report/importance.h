#ifndef SALTUS_CLI_SRC_REPORT_IMPORTANCE_H_
#define SALTUS_CLI_SRC_REPORT_IMPORTANCE_H_

#include <optional>
#include <span>
#include <vector>

namespace saltus::internal {

struct Predictor {
  std::vector<double> values;  // NaN where the variable was inactive.
  bool unordered = false;
};

struct Importance {
  // For each predictor. They sum to 1, unless nothing could be predicted.
  std::vector<double> shares;
  double explained;  // R², on rows that the model had not seen.
};

// Permutation importance under gradient-boosted trees; docs/report.md gives the method. There is
// none for too few rows, or for a constant target.
std::optional<Importance> ImportanceOf(std::span<const Predictor> predictors,
                                       std::vector<double> target);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_IMPORTANCE_H_
