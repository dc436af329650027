#include "proto/src/validate.h"

#include <fmt/format.h>

#include <cmath>

#include "proto/src/federation_values.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/output_values.h"
#include "proto/src/schema.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {
namespace {

std::optional<double> NumberAt(const Message& message, const Field& field, int index) {
  const auto& reflection = *message.GetReflection();
  if (field.cpp_type() == Field::CPPTYPE_DOUBLE) {
    return index < 0 ? reflection.GetDouble(message, &field)
                     : reflection.GetRepeatedDouble(message, &field, index);
  }
  if (field.cpp_type() == Field::CPPTYPE_INT64) {
    return static_cast<double>(index < 0 ? reflection.GetInt64(message, &field)
                                         : reflection.GetRepeatedInt64(message, &field, index));
  }
  return std::nullopt;
}

// The rule that `value` breaks, or nothing.
std::string BrokenRule(double value, const pb::FieldSpec& spec) {
  if (spec.has_no_limit() && value == spec.no_limit()) return "";
  if (!std::isfinite(value)) return "must be a finite number";
  const bool low =
      (spec.has_min() && value < spec.min()) || (spec.has_above() && value <= spec.above());
  const bool high =
      (spec.has_max() && value > spec.max()) || (spec.has_below() && value >= spec.below());
  if (!low && !high) return "";
  return "must be " + DescribeRange(spec) + (high && spec.has_advice() ? "; " + spec.advice() : "");
}

void ValidateMessage(const Settings& settings, const Message& message, const std::string& parent) {
  ForEachValue(message, [&](const Field& field, int index) {
    const pb::FieldSpec& spec = SpecOf(field);
    if (spec.has_max_items() && index >= spec.max_items()) {
      settings.Reject(FieldPath(parent, field), "",
                      fmt::format("may have at most {} entries", spec.max_items()));
    }
    if (field.message_type() != nullptr) {
      ValidateMessage(settings, ChildOf(message, field, index), FieldPath(parent, field, index));
    } else if (const std::optional<double> number = NumberAt(message, field, index)) {
      if (const std::string rule = BrokenRule(*number, spec); !rule.empty()) {
        settings.Reject(FieldPath(parent, field, index), PrintValue(message, field, index), rule);
      }
    }
  });
}

void ValidateTask(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (const auto goal = GoalOfTask(config); goal && config.has_goal() && config.goal() != *goal) {
    settings.Reject(
        "goal", pb::Config::Goal_Name(config.goal()),
        fmt::format("contradicts task.{}, whose goal is {}", Chosen(config.task(), "kind")->name(),
                    pb::Config::Goal_Name(*goal)));
  }
  if (JudgedOnTests(config) && config.repeats() != 1) {
    settings.Reject("repeats", std::to_string(config.repeats()),
                    HasRollouts(config)
                        ? fmt::format("has no effect on rollouts; use task.{}.episodes",
                                      Chosen(config.task(), "kind")->name())
                        : "has an effect only on a function or a command");
  }
  if (JudgedOnTests(config) && config.retries() != 0) {
    settings.Reject("retries", std::to_string(config.retries()),
                    "is for a function or a command; a network's failed candidate ranks last");
  }
  const pb::NetworkConfig& of_table = config.task().dataset().network();
  settings.RejectIf(of_table.has_recurrent() || !of_table.convolution().empty(),
                    "task.dataset.network",
                    "takes only hidden layers, because a row is no image and has no past");
  settings.RejectIf(of_table.has_min_std(), "task.dataset.network.min_std", "is only for a policy");
  for (const auto& [task, network] : {std::pair("control", &config.task().control().network()),
                                      {"mujoco", &config.task().mujoco().network()}}) {
    settings.RejectIf(network->has_min_std() && !network->normalize(),
                      fmt::format("task.{}.network.min_std", task), "needs normalize: true");
  }
  if (JudgedOnTests(config) && config.journal())
    settings.Reject("journal", "true",
                    "is for a function or a command; lower checkpoint.every_seconds instead");
}

}  // namespace

std::optional<pb::Config::Goal> GoalOfTask(const pb::Config& config) {
  if (config.task().has_function()) return pb::Config::MINIMIZE;
  if (HasRollouts(config)) return GoalOfObjective(config).value_or(pb::Config::MAXIMIZE);
  if (config.task().has_dataset()) {
    return config.task().dataset().metric() == pb::DatasetConfig::ACCURACY ? pb::Config::MAXIMIZE
                                                                           : pb::Config::MINIMIZE;
  }
  return std::nullopt;
}

void ValidateFields(const Settings& settings) { ValidateMessage(settings, settings.message, ""); }

void Validate(const Settings& settings) {
  ValidateFields(settings);
  ValidateOutputs(settings);
  ValidateStrategy(settings);
  ValidateVariables(settings);
  ValidateOptimizer(settings);
  ValidateTask(settings);
  ValidateFederation(settings);
}

}  // namespace saltus::internal
