#include "proto/src/output_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/src/errors.h"
#include "proto/src/rollout_values.h"

namespace saltus::internal {
namespace {

void RequireOutputName(const Settings& settings, const std::string& path, const std::string& name) {
  if (name.empty()) settings.Reject(path, "", "needs the name of an output");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    settings.Reject(path + ".name", Quoted(name), "may not hold a control character");
}

constexpr double kMostGridCells = 1e7;
constexpr int kMostDescriptorsForGrid = 3;

double GridSize(const pb::Config& config) {
  double cells = 1;
  for (const pb::DescriptorConfig& descriptor : config.descriptor())
    cells *= descriptor.has_cells() ? static_cast<double>(descriptor.cells()) : INFINITY;
  return cells;
}

template <class List>
void RequireDistinctNames(const Settings& settings, std::string_view field, const List& list) {
  std::set<std::string_view> names;
  for (int i = 0; i < list.size(); ++i) {
    const std::string path = fmt::format("{}[{}]", field, i);
    RequireOutputName(settings, path, list[i].name());
    if (!names.insert(list[i].name()).second)
      settings.Reject(path + ".name", Quoted(list[i].name()), "is listed twice");
  }
}

void ValidateFront(const Settings& settings) {
  constexpr std::int64_t kLargestWithMany = 20'000;
  const pb::Config& config = settings.message;
  RequireDistinctNames(settings, "objective", config.objective());
  if (!HasFront(config)) {
    settings.RejectIf(config.has_max_front(), "max_front", "needs two or more objectives");
    settings.RejectIf(config.objective_size() == 1 && config.objective(0).has_reference(),
                      "objective[0].reference", "is for the hypervolume of two or more objectives");
    return;
  }
  settings.RejectIf(HasArchive(config), "descriptor",
                    "needs a single objective; make the other objectives descriptors too, or leave "
                    "the descriptors out");
  settings.RejectIf(config.stop().has_target(), "stop.target",
                    "is for a single objective; use stop.evaluations, or a constraint");
  if (config.objective_size() > 3 && config.max_front() > kLargestWithMany) {
    settings.Reject("max_front", std::to_string(config.max_front()),
                    "must be at most 20000 with four or five objectives, or the hypervolume would "
                    "take too long");
  }
}

void ValidateArchive(const Settings& settings) {
  const pb::Config& config = settings.message;
  RequireDistinctNames(settings, "descriptor", config.descriptor());
  settings.RejectIf(config.has_voronoi_cells() && !HasArchive(config), "voronoi_cells",
                    "needs a descriptor");
  for (int i = 0; i < config.descriptor_size(); ++i) {
    const pb::DescriptorConfig& descriptor = config.descriptor(i);
    const std::string path = fmt::format("descriptor[{}]", i);
    settings.RejectIf(!descriptor.has_lower() || !descriptor.has_upper(), path,
                      "needs lower and upper, the range that its cells cover");
    if (descriptor.lower() >= descriptor.upper()) {
      settings.Reject(path + ".lower", fmt::format("{}", descriptor.lower()),
                      fmt::format("must be below upper, which is {}", descriptor.upper()));
    }
  }
  const double cells = GridSize(config);
  if (config.has_voronoi_cells() || config.descriptor_size() > kMostDescriptorsForGrid ||
      cells <= kMostGridCells || std::isinf(cells))
    return;
  settings.Reject(
      "descriptor", "",
      fmt::format("makes a grid of {:.0f} cells, but the limit is 10,000,000; use fewer "
                  "cells, or set voronoi_cells",
                  cells));
}

}  // namespace

std::string_view FirstOutputField(const pb::Config& config) {
  if (!config.objective().empty()) return "objective";
  return config.constraint().empty() ? "descriptor" : "constraint";
}

std::vector<double> ObjectiveSigns(const pb::Config& config) {
  std::vector<double> signs;
  signs.reserve(ObjectiveCount(config));
  for (int i = 0; i < static_cast<int>(ObjectiveCount(config)); ++i)
    signs.push_back(
        (i == 0 ? config.goal() : config.objective(i).goal()) == pb::Config::MINIMIZE ? -1 : 1);
  return signs;
}

double CellCount(const pb::Config& config) {
  return config.has_voronoi_cells() ? static_cast<double>(config.voronoi_cells())
                                    : GridSize(config);
}

void DefaultGoalOfOthers(pb::Config& config, pb::Config::Goal goal) {
  for (int i = 1; i < config.objective_size(); ++i) {
    if (!config.objective(i).has_goal()) config.mutable_objective(i)->set_goal(goal);
  }
}

void CompleteCollection(pb::Config& config, std::size_t dimension) {
  if (HasFront(config) && !config.has_max_front()) {
    constexpr std::size_t kMostHeld = 50'000'000;
    const std::size_t usual = config.objective_size() > 3 ? 3000 : 10'000;
    const std::size_t size =
        dimension == 0 ? 1000 : std::clamp<std::size_t>(kMostHeld / dimension, 100, usual);
    config.set_max_front(static_cast<std::int64_t>(size));
  }
  if (!HasArchive(config) || config.has_voronoi_cells()) return;
  if (config.descriptor_size() > kMostDescriptorsForGrid) {
    if (GridSize(config) > 100'000) config.set_voronoi_cells(10'000);
    return;
  }
  constexpr std::array kUsualCells = {100, 50, 15};
  for (pb::DescriptorConfig& descriptor : *config.mutable_descriptor()) {
    if (!descriptor.has_cells()) descriptor.set_cells(kUsualCells[config.descriptor_size() - 1]);
  }
}

std::vector<std::string> OutputNames(const pb::Config& config) {
  std::vector<std::string> names = {
      std::string(HasRollouts(config) ? kReturnOutput : kFitnessOutput)};
  if (!config.objective().empty()) names[0] = config.objective(0).name();
  for (int i = 1; i < config.objective_size(); ++i) names.push_back(config.objective(i).name());
  for (const pb::ConstraintConfig& constraint : config.constraint())
    names.push_back(constraint.name());
  for (const pb::DescriptorConfig& descriptor : config.descriptor())
    names.push_back(descriptor.name());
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
  ValidateFront(settings);
  ValidateArchive(settings);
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
