#include "proto/src/conditions.h"

#include <map>
#include <string_view>

#include "base/src/errors.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {
namespace {

constexpr int kDeepestCondition = 32;

std::map<std::string_view, int> PlacesByName(const pb::Config& config) {
  std::map<std::string_view, int> places;
  if (std::ranges::none_of(config.variable(), &pb::VariableConfig::has_when)) return places;
  for (int i = 0; i < config.variable_size(); ++i) places[config.variable(i).name()] = i;
  return places;
}

}  // namespace

Conditions::Conditions(const pb::Config& config) {
  const std::map<std::string_view, int> places = PlacesByName(config);
  for (int i = 0; i < config.variable_size(); ++i) {
    if (!config.variable(i).has_when()) continue;
    std::vector<Test> tests;
    for (int at = i; config.variable(at).has_when();) {
      const pb::ConditionConfig& when = config.variable(at).when();
      at = places.at(when.variable());
      tests.push_back({at, {}});
      for (const std::string& choice : when.choice())
        tests.back().choices.push_back(IndexOfChoice(config.variable(at), choice));
    }
    conditionals_.push_back({i, StartOf(config.variable(i)), std::move(tests)});
  }
}

void Conditions::Validate(const Settings& settings) {
  const pb::Config& config = settings.message;
  const std::map<std::string_view, int> places = PlacesByName(config);
  const auto path = [](int i, std::string_view field) {
    return fmt::format("variable[{}].when.{}", i, field);
  };
  for (int i = 0; i < config.variable_size(); ++i) {
    if (!config.variable(i).has_when()) continue;
    const pb::ConditionConfig& when = config.variable(i).when();
    const auto parent = places.find(when.variable());
    if (parent == places.end() || config.variable(parent->second).choice().empty())
      settings.Reject(path(i, "variable"), Quoted(when.variable()),
                      "must name a variable that has choices");
    if (when.choice().empty()) settings.Reject(path(i, "choice"), "", "is needed");
    for (const std::string& choice : when.choice()) {
      if (IndexOfChoice(config.variable(parent->second), choice) < 0)
        settings.Reject(path(i, "choice"), Quoted(choice),
                        fmt::format("is not among the choices of {}", Quoted(when.variable())));
    }
  }
  for (int i = 0; i < config.variable_size(); ++i) {
    for (int at = i, depth = 0; config.variable(at).has_when(); ++depth) {
      at = places.at(config.variable(at).when().variable());
      if (depth == kDeepestCondition)
        settings.Reject(path(i, "variable"), Quoted(config.variable(i).when().variable()),
                        "leads into a circle of conditions, or through more than 32 of them");
    }
  }
}

}  // namespace saltus::internal
