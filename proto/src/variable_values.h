#ifndef SALTUS_PROTO_SRC_VARIABLE_VALUES_H_
#define SALTUS_PROTO_SRC_VARIABLE_VALUES_H_

#include <limits>
#include <string>
#include <string_view>

#include "proto/src/settings.h"

// The rules and defaults of `variable` that the schema cannot declare.
namespace saltus::internal {

// The values that a variable may take. A choice is an integer, its index.
struct Range {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  bool log = false;
  bool integer = false;

  friend bool operator==(const Range&, const Range&) = default;
};

// These three are for a variable that is valid.
Range RangeOf(const pb::VariableConfig& variable);
double StartOf(const pb::VariableConfig& variable);
// A choice's text, or the shortest digits that give the number back.
std::string ValueText(const pb::VariableConfig& variable, double value);

// The rule that a start breaks, or nothing.
std::string BrokenStartRule(const Range& range, double start);
// What to add to the refusal of such a start.
std::string_view StartAdvice(const pb::Config& config);

void ValidateVariables(const Settings& settings);

// Drops infinite bounds. Gives a task's variables their starts, and its function their number.
void CompleteVariables(pb::Config& config);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_VARIABLE_VALUES_H_
