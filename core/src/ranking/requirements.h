#ifndef SALTUS_CORE_SRC_RANKING_REQUIREMENTS_H_
#define SALTUS_CORE_SRC_RANKING_REQUIREMENTS_H_

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "core/src/ranking/trial.h"
#include "proto/src/output_values.h"
#include "proto/src/validate.h"
#include "saltus/report.h"

namespace saltus::internal {

// One side of a constraint.
struct Limit {
  // Above 0 if the limit is broken.
  double Excess(std::span<const double> outputs) const { return side * (outputs[output] - bound); }

  std::size_t output;
  double bound;
  double side;   // 1 for an upper bound, and -1 for a lower one.
  double width;  // To the other side, or infinite.
};

// How good an evaluation is as an answer. NaN stands for none.
struct Quality {
  double fitness = kNoValue;
  double violation = 0;
};

// What a config asks of an evaluation's outputs, which are in the order of OutputNames.
class Requirements {
 public:
  explicit Requirements(const pb::Config& config) : sign_(GoalSign(config)) {
    std::size_t output = ObjectiveCount(config) - 1;
    for (const pb::ConstraintConfig& constraint : config.constraint()) {
      const Allowed allowed(constraint);
      const double width = allowed.upper - allowed.lower;
      ++output;
      if (std::isfinite(allowed.lower)) limits_.push_back({output, allowed.lower, -1, width});
      if (std::isfinite(allowed.upper)) limits_.push_back({output, allowed.upper, 1, width});
    }
  }

  double sign() const { return sign_; }
  const std::vector<Limit>& limits() const { return limits_; }

  // The sum of the excesses, each as a share of its bound unless that is 0. It is infinite if a
  // constrained output has no value.
  double Violation(std::span<const double> outputs) const {
    double violation = 0;
    for (const Limit& limit : limits_) {
      const double excess = limit.Excess(outputs);
      if (std::isnan(excess)) return INFINITY;
      if (excess <= 0) continue;
      violation += std::max(excess / (limit.bound == 0 ? 1 : std::abs(limit.bound)),
                            std::numeric_limits<double>::min());
    }
    return violation;
  }
  Quality QualityOf(std::span<const double> outputs) const {
    return {outputs[0], Violation(outputs)};
  }
  Quality QualityOf(const Trial& trial) const {
    std::vector<double> outputs(limits_.empty() ? 1 : limits_.back().output + 1);
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = trial.output(i);
    return QualityOf(outputs);
  }

  // Less violation wins, and then the better fitness.
  bool Better(Quality one, Quality other) const {
    if (std::isnan(other.fitness)) return !std::isnan(one.fitness);
    if (one.violation != other.violation)
      return one.violation < other.violation && !std::isnan(one.fitness);
    return sign_ * one.fitness > sign_ * other.fitness;
  }

 private:
  double sign_;
  std::vector<Limit> limits_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_REQUIREMENTS_H_
