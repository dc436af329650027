#ifndef SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_
#define SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_

#include <cmath>

#include "proto/src/variable_values.h"
#include "run/src/folder/json.h"
#include "run/src/loop/answer.h"

namespace saltus::internal {

inline Json OutputsAsJson(const pb::Config& config, const Outputs& outputs) {
  Json object = Json::object();
  for (const auto& [name, value] : InDeclaredOrder(config, outputs)) object[name] = value;
  return object;
}

// An integer has no decimal point. A choice is its text, unless the config gives it another type.
inline Json ValueAsJson(const pb::VariableConfig& variable, double value) {
  if (variable.choice().empty())
    return variable.integer() && std::abs(value) < 0x1p63 ? Json(std::llround(value)) : Json(value);
  const std::string text = ValueText(variable, value);
  const auto type = variable.choice_type().empty() ? pb::VariableConfig::TEXT
                                                   : variable.choice_type(static_cast<int>(value));
  if (type == pb::VariableConfig::NONE) return nullptr;
  if (type == pb::VariableConfig::BOOLEAN) return text == "True";
  return type != pb::VariableConfig::TEXT && Json::accept(text) ? Json::parse(text) : Json(text);
}

inline Json PointAsJson(const pb::Config& config,
                        std::span<const std::pair<std::string, double>> point) {
  const VariablesByName variables(config);
  Json::object_t object;
  for (const auto& [name, value] : point)
    object.emplace_back(name, ValueAsJson(variables[name], value));
  return object;
}

inline Json AnswerAsJson(const pb::Config& config, const RunAnswer& answer) {
  const std::vector<std::string> violations = DescribeViolations(config, answer.outputs);
  Json result = {{"best_fitness", answer.fitness},
                 {"feasible", violations.empty()},
                 {"violated", ViolatedNames(config, answer.outputs)},
                 {"violation_texts", violations},
                 {"outputs", OutputsAsJson(config, answer.outputs)}};
  if (!answer.point.empty()) result["best"] = PointAsJson(config, answer.point);
  if (!std::isnan(answer.standard_error)) result["standard_error"] = answer.standard_error;
  if (answer.from_prior) result["from_prior"] = true;
  if (const TestScore* test = answer.test)
    result["test"] = {{"episodes", test->episodes}, {"mean", test->mean}, {"std", test->std}};
  return result;
}

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_
