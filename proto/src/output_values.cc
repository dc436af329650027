#include "proto/src/output_values.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "proto/src/rollout_values.h"

namespace saltus::internal {
namespace {

void RequireOutputName(const Settings& settings, const std::string& path, const std::string& name) {
  if (name.empty()) settings.Reject(path, "", "needs the name of an output");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    settings.Reject(path + ".name", Quoted(name), "may not hold a control character");
}

}  // namespace

std::vector<std::string> OutputNames(const pb::Config& config) {
  std::vector<std::string> names = {
      std::string(HasRollouts(config) ? kReturnOutput : kFitnessOutput)};
  if (!config.objective().empty()) names[0] = config.objective(0).name();
  for (const pb::ConstraintConfig& constraint : config.constraint())
    names.push_back(constraint.name());
  return names;
}

std::optional<pb::Config::Goal> GoalOfObjective(const pb::Config& config) {
  if (config.objective().empty() || !config.objective(0).has_goal()) return std::nullopt;
  return config.objective(0).goal();
}

Allowed::Allowed(const pb::ConstraintConfig& constraint)
    : lower(constraint.has_lower() ? constraint.lower() - constraint.tolerance() : -INFINITY),
      upper(constraint.has_upper() ? constraint.upper() + constraint.tolerance() : INFINITY) {}

std::string DescribeBounds(const pb::ConstraintConfig& constraint) {
  const Allowed allowed(constraint);
  const double lower = constraint.lower();
  const double upper = constraint.upper();
  std::string bounds = std::isinf(allowed.lower)   ? fmt::format("at most {}", upper)
                       : std::isinf(allowed.upper) ? fmt::format("at least {}", lower)
                       : lower == upper            ? fmt::format("equal to {}", lower)
                                                   : fmt::format("from {} to {}", lower, upper);
  if (constraint.tolerance() == 0) return bounds;
  return fmt::format("{} within {}", bounds, constraint.tolerance());
}

void ValidateOutputs(const Settings& settings) {
  const pb::Config& config = settings.message;
  for (const pb::ObjectiveConfig& objective : config.objective())
    RequireOutputName(settings, "objective[0]", objective.name());
  if (const auto goal = GoalOfObjective(config); goal && config.has_goal() && config.goal() != goal)
    settings.Reject("goal", pb::Config::Goal_Name(config.goal()), "contradicts objective[0].goal");
  for (int i = 0; i < config.constraint_size(); ++i) {
    const pb::ConstraintConfig& constraint = config.constraint(i);
    const std::string path = fmt::format("constraint[{}]", i);
    RequireOutputName(settings, path, constraint.name());
    const Allowed allowed(constraint);
    if (std::isinf(allowed.lower) && std::isinf(allowed.upper))
      settings.Reject(path, "", "needs lower, upper or both");
    if (constraint.has_lower() && constraint.has_upper() &&
        constraint.lower() > constraint.upper()) {
      settings.Reject(path + ".lower", fmt::format("{}", constraint.lower()),
                      fmt::format("is above upper, which is {}", constraint.upper()));
    }
  }
  for (int i = 0; i < config.prior_size(); ++i)
    settings.RejectIf(config.prior(i).path().empty(), fmt::format("prior[{}]", i), "needs a path");
}

}  // namespace saltus::internal
