#ifndef SALTUS_PROTO_SRC_CONDITIONS_H_
#define SALTUS_PROTO_SRC_CONDITIONS_H_

#include <algorithm>
#include <vector>

#include "proto/src/settings.h"

namespace saltus::internal {

// The `when` of a config's variables. A variable is active if its condition holds, and so do those
// of the variables that it depends on.
class Conditions {
 public:
  struct Test {
    int variable;
    std::vector<double> choices;  // As indices.
  };
  struct Conditional {
    int variable;
    double start;
    std::vector<Test> tests;  // Its own, then that of the variable which it names, and so on.
  };

  // For a valid config.
  explicit Conditions(const pb::Config& config);
  static void Validate(const Settings& settings);

  bool empty() const { return conditionals_.empty(); }
  const std::vector<Conditional>& conditionals() const { return conditionals_; }

  // Calls visit(variable, start) for each inactive variable, which `visit` may change.
  template <class ValueOf, class Visit>
  void ForEachInactive(ValueOf value_of, Visit visit) const {
    const auto holds = [&](const Test& test) {
      return std::ranges::count(test.choices, value_of(test.variable)) > 0;
    };
    for (const Conditional& one : conditionals_) {
      if (!std::ranges::all_of(one.tests, holds)) visit(one.variable, one.start);
    }
  }

 private:
  std::vector<Conditional> conditionals_;
};

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_CONDITIONS_H_
