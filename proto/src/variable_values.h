#ifndef SALTUS_PROTO_SRC_VARIABLE_VALUES_H_
#define SALTUS_PROTO_SRC_VARIABLE_VALUES_H_

#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "proto/src/settings.h"

// The rules and defaults of `variable` that the schema cannot declare.
namespace saltus::internal {

// Evenly spaced values. By default they are the whole numbers.
struct Grid {
  static Grid Of(double origin, double step);

  double Nearest(double value) const {
    if (step == 1 && origin == 0) return std::round(value) + 0.0;
    const double near = origin + std::round((value - origin) / step) * step;
    return (std::abs(near) * decimals < 1e15 ? std::round(near * decimals) / decimals : near) + 0.0;
  }

  double origin = 0;
  double step = 1;
  // The power of ten that makes both whole, or infinity. With it, three steps of 0.1 are 0.3.
  double decimals = 1;

  friend bool operator==(const Grid&, const Grid&) = default;
};

// The values that a variable may take. A choice is an integer, its index.
struct Range {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  bool log = false;
  bool integer = false;  // It takes only the values of its grid.
  Grid grid{};

  friend bool operator==(const Range&, const Range&) = default;
};

// Finds variables quickly. The config outlives it.
class VariablesByName {
 public:
  explicit VariablesByName(const pb::Config& config) {
    for (const pb::VariableConfig& variable : config.variable())
      named_[variable.name()] = &variable;
  }
  // An unknown name gives a real variable without bounds.
  const pb::VariableConfig& operator[](std::string_view name) const {
    const auto found = named_.find(name);
    return found == named_.end() ? pb::VariableConfig::default_instance() : *found->second;
  }

 private:
  std::map<std::string_view, const pb::VariableConfig*> named_;
};

// Or -1.
int IndexOfChoice(const pb::VariableConfig& variable, const std::string& choice);

// These three are for a variable that is valid.
Range RangeOf(const pb::VariableConfig& variable);
double StartOf(const pb::VariableConfig& variable);
// A choice's text, or the shortest digits that give the number back.
std::string ValueText(const pb::VariableConfig& variable, double value);

// The value of the range that `value` stands for, if it differs from one only by rounding.
double Snapped(const Range& range, double value);
// Whether its choices are searched without regard to their order. The config is complete.
bool IsUnordered(const pb::Config& config, const pb::VariableConfig& variable);

// The rule that a start breaks, or nothing.
std::string BrokenStartRule(const Range& range, double start);
// What to add to the refusal of such a start.
std::string_view StartAdvice(const pb::Config& config);

void ValidateVariables(const Settings& settings);

// Drops infinite bounds. Gives a task's variables their starts, and its function their number.
void CompleteVariables(pb::Config& config);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_VARIABLE_VALUES_H_
