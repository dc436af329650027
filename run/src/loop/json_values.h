#ifndef SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_
#define SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_

#include <algorithm>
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

// A choice is its text, and an integer has no decimal point.
inline Json PointAsJson(const pb::Config& config,
                        std::span<const std::pair<std::string, double>> point) {
  Json object = Json::object();
  for (const auto& [name, value] : point) {
    const auto variable = std::ranges::find(config.variable(), name, &pb::VariableConfig::name);
    const bool named = variable != config.variable().end();
    object[name] = named && !variable->choice().empty() ? Json(ValueText(*variable, value))
                   : named && variable->integer() && std::abs(value) < 0x1p63
                       ? Json(std::llround(value))
                       : Json(value);
  }
  return object;
}

inline Json AnswerAsJson(const pb::Config& config, const RunAnswer& answer) {
  const std::vector<std::string> violations = DescribeViolations(config, answer.outputs);
  Json result = {{"best_fitness", answer.fitness},
                 {"feasible", violations.empty()},
                 {"violations", violations},
                 {"outputs", OutputsAsJson(config, answer.outputs)}};
  if (!answer.point.empty()) result["best"] = PointAsJson(config, answer.point);
  if (answer.from_prior) result["from_prior"] = true;
  if (const TestScore* test = answer.test)
    result["test"] = {{"episodes", test->episodes}, {"mean", test->mean}, {"std", test->std}};
  return result;
}

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_JSON_VALUES_H_
