#include "proto/src/variable_values.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "proto/src/conditions.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

// Doubles hold every half of an integer up to here.
constexpr double kLargestInteger = 1e15;

// Checks one variable, and names it in every refusal.
struct Checker {
  [[noreturn]] void Reject(std::string_view field, std::string_view value,
                           std::string_view rule) const {
    settings.Reject(fmt::format("variable[{}].{}", index, field), value,
                    fmt::format("for {}, it {}", Quoted(variable.name()), rule));
  }
  [[noreturn]] void Reject(std::string_view field, double value, std::string_view rule) const {
    Reject(field, fmt::format("{}", value), rule);
  }

  void CheckChoices() const {
    if (variable.has_lower() || variable.has_upper() || variable.log() || variable.integer())
      Reject("choice", "", "cannot be combined with lower, upper, log or integer");
    if (variable.has_step()) Reject("choice", "", "cannot be combined with step");
    if (const pb::Config& config = settings.message;
        variable.has_ordered() && !variable.ordered() && config.has_revision() &&
        HasStrategy(config) && !IsUnordered(config, variable))
      Reject("ordered", "false",
             "needs a new run of cma_es, pareto or cma_mae, which search unordered choices");
    std::set<std::string_view> seen;
    for (const std::string& choice : variable.choice()) {
      if (!seen.insert(choice).second) Reject("choice", Quoted(choice), "is listed twice");
      if (choice.find('\0') != std::string::npos)
        Reject("choice", Quoted(choice), "may not hold a zero byte");
    }
    if (!variable.has_start()) return;
    if (variable.has_start_choice()) Reject("start", "", "is given twice");
    for (int i = 0; i < variable.choice_size(); ++i) {
      if (i == variable.start() || ParseBareNumber(variable.choice(i)) != variable.start())
        continue;
      Reject("start", variable.start(),
             fmt::format("could be an index or a choice; write start: {}",
                         Quoted(variable.choice(i))));
    }
  }

  void CheckBound(std::string_view field, double value) const {
    if (std::isinf(value)) return;
    if (variable.log() && value <= 0)
      Reject(field, value,
             "must be above 0, because log is set; without a lower bound, log keeps the value "
             "positive");
    if (variable.integer() && (value != std::round(value) || std::abs(value) > kLargestInteger))
      Reject(field, value,
             "must be a whole number of magnitude at most 1e15, because integer is set");
  }

  void CheckStep() const {
    if (variable.log())
      Reject("step", variable.step(), "cannot be combined with log; list the values as choices");
    if (variable.integer() && variable.step() != std::round(variable.step()))
      Reject("step", variable.step(), "must be a whole number, because integer is set");
    const Range range = RangeOf(variable);
    if (range.lower == range.upper && variable.lower() != variable.upper())
      Reject("step", variable.step(), "is larger than the range, so only lower could be taken");
    for (const double bound : {range.lower, range.upper}) {
      if (std::isfinite(bound) && std::abs(bound) / variable.step() > kLargestInteger)
        Reject("step", variable.step(), "is too small beside the bounds; leave it out");
    }
  }

  void Check() const {
    if (JudgedOnTests(settings.message) && (variable.has_start() || variable.has_start_choice()))
      Reject("start", "", "has no effect on a network; use start_weights");
    if (!variable.choice().empty()) CheckChoices();
    if (variable.has_ordered() && variable.choice().empty())
      Reject("ordered", "", "has an effect only on choices");
    if (!variable.choice_type().empty() && variable.choice_type_size() != variable.choice_size())
      Reject("choice_type", "", "needs one entry for each choice");
    if (variable.has_start_choice() && IndexOfChoice(variable, variable.start_choice()) < 0) {
      Reject("start_choice", Quoted(variable.start_choice()),
             variable.choice().empty() ? "must be a number without quotes"
                                       : "is not among the choices");
    }
    if (variable.has_lower()) CheckBound("lower", variable.lower());
    if (variable.has_upper()) CheckBound("upper", variable.upper());
    const Range range = RangeOf(variable);
    if (range.lower > range.upper)
      Reject("lower", range.lower, fmt::format("is above upper, which is {}", variable.upper()));
    if (variable.has_step()) CheckStep();
    if (!variable.has_start()) return;
    if (const std::string rule = BrokenStartRule(range, StartOf(variable)); !rule.empty())
      Reject("start", variable.start(), rule);
  }

  const Settings& settings;
  const pb::VariableConfig& variable;
  int index;
};

}  // namespace

int IndexOfChoice(const pb::VariableConfig& variable, const std::string& choice) {
  const auto found = std::find(variable.choice().begin(), variable.choice().end(), choice);
  return found == variable.choice().end() ? -1
                                          : static_cast<int>(found - variable.choice().begin());
}

Grid Grid::Of(double origin, double step) {
  constexpr int kExactPowers = 22;
  Grid grid{origin, step};
  const auto spelled = [&](double value) {
    return std::round(value * grid.decimals) / grid.decimals == value;
  };
  for (int power = 0; power <= kExactPowers; ++power, grid.decimals *= 10) {
    if (spelled(origin) && spelled(step)) return grid;
  }
  return {origin, step, INFINITY};
}

double Snapped(const Range& range, double value) {
  if (range.grid == Grid()) return value;
  const double nearest = range.grid.Nearest(value);
  // Enough for a float, and for the digits that a spreadsheet keeps.
  const double rounding = std::min(1e-7 * std::abs(value), 1e-2 * range.grid.step);
  return std::abs(nearest - value) <= rounding + 1e-9 * range.grid.step ? nearest : value;
}

bool IsUnordered(const pb::Config& config, const pb::VariableConfig& variable) {
  return !variable.choice().empty() && !variable.ordered() && config.revision() >= 2 &&
         RulesOf(config).unordered_choices;
}

Range RangeOf(const pb::VariableConfig& variable) {
  if (!variable.choice().empty())
    return {.lower = 0, .upper = variable.choice_size() - 1.0, .integer = true};
  Range range{.log = variable.log(), .integer = variable.integer()};
  if (range.log && range.integer) range.lower = 1;
  if (variable.has_lower() && std::isfinite(variable.lower())) range.lower = variable.lower();
  if (variable.has_upper()) range.upper = variable.upper();
  if (!variable.has_step()) return range;
  range.integer = true;
  range.grid = Grid::Of(std::isfinite(range.lower) ? range.lower : 0, variable.step());
  if (std::isinf(range.upper)) return range;
  const double top = range.grid.Nearest(range.upper);
  range.upper = top <= range.upper + 1e-9 * range.grid.step
                    ? std::min(top, range.upper)
                    : range.grid.Nearest(top - range.grid.step);
  return range;
}

double StartOf(const pb::VariableConfig& variable) {
  if (variable.has_start()) return Snapped(RangeOf(variable), variable.start());
  if (!variable.choice().empty())
    return variable.has_start_choice() ? IndexOfChoice(variable, variable.start_choice()) : 0;
  const Range range = RangeOf(variable);
  double start = range.log ? 1 : 0;
  if (std::isfinite(range.upper - range.lower)) {
    start = range.log ? std::sqrt(range.lower) * std::sqrt(range.upper)
                      : (range.lower + range.upper) / 2;
  }
  return std::clamp(range.integer ? range.grid.Nearest(start) : start, range.lower, range.upper);
}

std::string ValueText(const pb::VariableConfig& variable, double value) {
  if (!variable.choice().empty()) return variable.choice(static_cast<int>(value));
  return variable.integer() ? fmt::format("{:.0f}", value + 0.0) : fmt::format("{}", value);
}

std::string BrokenStartRule(const Range& range, double start) {
  if (range.lower == range.upper && start != range.lower)
    return fmt::format("must be within the bounds, which fix it at {}; give it that start",
                       range.lower);
  if (!(start >= range.lower && start <= range.upper))
    return fmt::format("must be within the bounds, {} to {}", range.lower, range.upper);
  if (range.log && start <= 0) return "must be above 0, because log is set";
  if (!range.integer || start == range.upper || start == range.grid.Nearest(start)) return "";
  if (range.grid == Grid()) return "must be a whole number";
  return fmt::format("must be a whole number of steps of {} from {}", range.grid.step,
                     range.grid.origin);
}

std::string_view StartAdvice(const pb::Config& config) {
  return JudgedOnTests(config)
             ? "; give the network a start that fits with start_weights, or to hold "
               "a tensor still set frozen: true in its optimizer.parameter entry"
             : "";
}

void ValidateVariables(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (config.variable().empty()) return;
  if (config.has_federation()) settings.Reject("variable", "", "has no effect in a federation");
  if (const pb::FunctionConfig& function = config.task().function();
      function.has_dimension() && function.dimension() != config.variable_size()) {
    settings.Reject("task.function.dimension", std::to_string(function.dimension()),
                    fmt::format("must be {}, the number of variables", config.variable_size()));
  }
  std::set<std::string_view> names;
  for (int i = 0; i < config.variable_size(); ++i) {
    const std::string& name = config.variable(i).name();
    const std::string path = fmt::format("variable[{}]", i);
    if (name.empty()) settings.Reject(path, "", "needs a name");
    if (std::any_of(name.begin(), name.end(), [](unsigned char c) { return c < ' '; }))
      settings.Reject(path + ".name", Quoted(name), "may not hold a control character");
    if (!names.insert(name).second)
      settings.Reject(path + ".name", Quoted(name), "is the name of an earlier variable");
    Checker{settings, config.variable(i), i}.Check();
  }
  Conditions::Validate(settings);
}

void CompleteVariables(pb::Config& config) {
  for (pb::VariableConfig& variable : *config.mutable_variable()) {
    if (std::isinf(variable.lower())) variable.clear_lower();
    if (std::isinf(variable.upper())) variable.clear_upper();
    // In that revision every list is ordered, and a config may now say so.
    if (config.revision() < 2 && variable.ordered()) variable.clear_ordered();
  }
  if (config.variable().empty() || !(config.task().has_function() || config.task().has_command()))
    return;
  const pb::FunctionConfig& function = config.task().function();
  for (pb::VariableConfig& variable : *config.mutable_variable()) {
    if (variable.choice().empty()) {
      variable.set_start(function.has_start() && !variable.has_start() ? function.start()
                                                                       : StartOf(variable));
    } else {
      variable.set_start_choice(ValueText(variable, StartOf(variable)));
      variable.clear_start();
    }
  }
  if (config.task().has_function())
    config.mutable_task()->mutable_function()->set_dimension(config.variable_size());
}

}  // namespace saltus::internal
