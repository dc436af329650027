#include "proto/src/complete.h"

#include <algorithm>
#include <filesystem>

#include "base/src/errors.h"
#include "proto/src/schema.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kOpenEsPopulation = 64;
constexpr std::int64_t kGenerations = 1000;
constexpr std::int64_t kFlatGenerations = 10;

// Writes out the schema's defaults in every block that exists. `parameter` entries stay as they
// are, because what they leave out is inherited.
void FillDeclaredDefaults(Message& message) {
  const auto& reflection = *message.GetReflection();
  const Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const Field* field = type.field(i);
    if (field->is_repeated()) continue;
    if (field->message_type() != nullptr && reflection.HasField(message, field)) {
      FillDeclaredDefaults(*reflection.MutableMessage(&message, field));
    }
    if (!field->has_default_value()) continue;
    // A getter returns the default of an absent field.
    switch (field->cpp_type()) {
      case Field::CPPTYPE_DOUBLE:
        reflection.SetDouble(&message, field, reflection.GetDouble(message, field));
        break;
      case Field::CPPTYPE_INT64:
        reflection.SetInt64(&message, field, reflection.GetInt64(message, field));
        break;
      case Field::CPPTYPE_UINT64:
        reflection.SetUInt64(&message, field, reflection.GetUInt64(message, field));
        break;
      case Field::CPPTYPE_BOOL:
        reflection.SetBool(&message, field, reflection.GetBool(message, field));
        break;
      case Field::CPPTYPE_ENUM:
        reflection.SetEnum(&message, field, reflection.GetEnum(message, field));
        break;
      default:
        reflection.SetString(&message, field, reflection.GetString(message, field));
    }
  }
}

void RequireGoal(Settings& settings, pb::Config::Goal goal, std::string_view caller) {
  pb::Config& config = settings.message;
  if (config.has_goal() && config.goal() != goal) {
    settings.Reject("goal", pb::Config::Goal_Name(config.goal()),
                    fmt::format("contradicts the call to {}", caller));
  }
  config.set_goal(goal);
}

// A caller's objective takes the place of the task, so that a run folder names no task that it
// did not train.
void FitTaskToUse(Settings& settings, Use use) {
  pb::Config& config = settings.message;
  if (!config.has_goal()) {
    if (const auto goal = GoalOfTask(config)) config.set_goal(*goal);
  }
  if (use == Use::kMinimize) RequireGoal(settings, pb::Config::MINIMIZE, "Minimize");
  if (use == Use::kMaximize) RequireGoal(settings, pb::Config::MAXIMIZE, "Maximize");
  if (use == Use::kTrain) {
    RequireGoal(settings, pb::Config::MAXIMIZE, "Train, which maximises the return");
    if (config.task().control().has_environment()) {
      settings.Reject("task.control.environment", Quoted(config.task().control().environment()),
                      "must be left out when you bring your own environment");
    }
    config.mutable_task()->mutable_control();
  } else if (use != Use::kTask && use != Use::kAsSaved) {
    config.clear_task();
  } else if (use == Use::kTask && config.task().kind_case() == pb::TaskConfig::KIND_NOT_SET) {
    settings.Reject("task", "",
                    "is needed; it holds one of " + ListFields(*pb::TaskConfig::descriptor()));
  }
  if (config.task().has_control()) config.mutable_task()->mutable_control()->mutable_network();
  if (!config.has_goal()) config.set_goal(pb::Config::MAXIMIZE);
}

void CompleteOptimizer(pb::OptimizerConfig& optimizer) {
  if (optimizer.rule_case() == pb::OptimizerConfig::RULE_NOT_SET) optimizer.mutable_adam();
  for (pb::ClipConfig& group : *optimizer.mutable_clip()) FillDeclaredDefaults(group);
  if (!optimizer.has_clip_up() || optimizer.clip_up().has_max_speed()) return;
  double rate = optimizer.learning_rate();
  for (const pb::OptimizerConfig& entry : optimizer.parameter()) {
    if (entry.has_learning_rate()) rate = std::max(rate, entry.learning_rate());
  }
  if (rate > 0) optimizer.mutable_clip_up()->set_max_speed(2 * rate);
}

void CompleteStop(pb::Config& config) {
  pb::StopConfig& stop = *config.mutable_stop();
  if (!stop.has_generations() && !stop.has_evaluations() && !stop.has_steps() &&
      !stop.has_seconds() && !stop.has_target()) {
    stop.set_generations(kGenerations);
  }
  if (!stop.has_flat_generations()) {
    stop.set_flat_generations(config.task().has_control() ? 0 : kFlatGenerations);
  }
}

void RefuseWhatHasNoEffect(const Settings& settings, Use use) {
  const pb::Config& config = settings.message;
  if (use == Use::kAskTell && config.repeats() != 1) {
    settings.Reject("repeats", std::to_string(config.repeats()),
                    "has no effect in your own loop; average the repeats before Tell");
  }
  if (config.stop().has_steps() && !config.task().has_control()) {
    settings.Reject("stop.steps", std::to_string(config.stop().steps()),
                    "counts steps in rollouts, and there are none here; use stop.evaluations");
  }
  const std::int64_t generation = config.population() * config.repeats();
  if (config.stop().has_evaluations() && config.stop().evaluations() < generation) {
    settings.Reject(
        "stop.evaluations", std::to_string(config.stop().evaluations()),
        fmt::format("must be at least {}, the evaluations of one generation", generation));
  }
}

}  // namespace

Settings Complete(Settings settings, Use use) {
  Validate(settings);
  pb::Config& config = settings.message;
  FitTaskToUse(settings, use);
  if (config.strategy_case() == pb::Config::STRATEGY_NOT_SET) config.mutable_open_es();
  CompleteOptimizer(*config.mutable_optimizer());
  if (!config.has_population()) config.set_population(kOpenEsPopulation);
  CompleteStop(config);
  config.mutable_checkpoint();
  if (!config.start_weights().empty()) {
    config.set_start_weights(std::filesystem::absolute(config.start_weights()).string());
  } else {
    config.clear_start_weights();
  }
  FillDeclaredDefaults(config);
  if (use != Use::kOptimizer) {
    Validate(settings);
    if (use != Use::kAsSaved) RefuseWhatHasNoEffect(settings, use);
  }
  return settings;
}

}  // namespace saltus::internal
