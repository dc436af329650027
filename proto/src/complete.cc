#include "proto/src/complete.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/src/errors.h"
#include "proto/src/federation_values.h"
#include "proto/src/module_values.h"
#include "proto/src/output_values.h"
#include "proto/src/paths.h"
#include "proto/src/schema.h"
#include "proto/src/validate.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kNewestRevision = 2;
constexpr std::int64_t kGenerations = 1000;
constexpr std::int64_t kFlatGenerations = 10;
constexpr std::int64_t kTestEvery = 10;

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

// A caller's objective takes the place of the task, so that a run folder names no task that it
// did not train.
void FitTaskToUse(Settings& settings, Use use) {
  pb::Config& config = settings.message;
  const bool maximizes =
      use == Use::kMaximize || use == Use::kTrain || (use == Use::kTask && HasRollouts(config));
  DefaultGoalOfOthers(config, config.has_goal() ? config.goal()
                              : maximizes       ? pb::Config::MAXIMIZE
                                                : pb::Config::MINIMIZE);
  if (const auto goal = GoalOfObjective(config)) config.set_goal(*goal);
  if (!config.has_goal()) {
    if (const auto goal = GoalOfTask(config)) config.set_goal(*goal);
    if (use == Use::kTask && config.task().has_command()) config.set_goal(pb::Config::MINIMIZE);
  }
  if (use == Use::kMinimize) RequireGoal(settings, pb::Config::MINIMIZE, "Minimize");
  if (use == Use::kMaximize) RequireGoal(settings, pb::Config::MAXIMIZE, "Maximize");
  if (use == Use::kTrain) {
    RequireGoal(settings, pb::Config::MAXIMIZE, "Train, which maximises the return");
    if (config.task().has_mujoco())
      settings.Reject("task.mujoco", "", "must be left out when you bring your own environment");
    if (config.task().control().has_environment()) {
      settings.Reject("task.control.environment", Quoted(config.task().control().environment()),
                      "must be left out when you bring your own environment");
    }
    config.mutable_task()->mutable_control();
  } else if (use != Use::kTask && use != Use::kAsSaved && use != Use::kModule) {
    config.clear_task();
  } else if (use == Use::kTask && config.task().kind_case() == pb::TaskConfig::KIND_NOT_SET) {
    settings.Reject("task", "",
                    "is needed; it holds one of " + ListFields(*pb::TaskConfig::descriptor()));
  }
  settings.RejectIf(use == Use::kTask && config.task().has_module(), "task.module",
                    "needs the program that holds the model; in Python, pass this config to "
                    "saltus.torch.maximize");
  if (use == Use::kFederate) config.mutable_federation();
  if (config.has_goal()) return;
  const bool minimizes = use == Use::kFederate || !config.objective().empty();
  config.set_goal(minimizes ? pb::Config::MINIMIZE : pb::Config::MAXIMIZE);
}

void CompleteTask(pb::Config& config) {
  const auto complete = [](pb::NetworkConfig& network, bool normalize) {
    if (!network.has_normalize()) network.set_normalize(normalize);
    for (pb::ConvolutionConfig& layer : *network.mutable_convolution()) FillDeclaredDefaults(layer);
  };
  if (config.task().has_control())
    complete(*config.mutable_task()->mutable_control()->mutable_network(), false);
  if (config.task().has_mujoco()) {
    pb::MujocoConfig& robot = *config.mutable_task()->mutable_mujoco();
    complete(*robot.mutable_network(), false);
    for (pb::RewardConfig& term : *robot.mutable_reward()) FillDeclaredDefaults(term);
    for (pb::StartConfig& range : *robot.mutable_start()) FillDeclaredDefaults(range);
  }
  if ((config.task().has_command() || config.asynchronous()) && !config.has_journal())
    config.set_journal(true);
  CompleteVariables(config);
  if (!config.task().has_dataset()) return;
  pb::DatasetConfig& dataset = *config.mutable_task()->mutable_dataset();
  complete(*dataset.mutable_network(), true);
  if (!dataset.has_test_every() && !config.has_federation()) dataset.set_test_every(kTestEvery);
}

// Of a function or a command, or else the caller's.
std::size_t DimensionOf(const pb::Config& config, std::size_t callers) {
  if (config.task().has_function()) return config.task().function().dimension();
  return callers > 0 || JudgedOnTests(config) ? callers : config.variable_size();
}

// The steps of a gradient strategy that a caller has chosen, or drives, keep their stated sizes.
bool TakesUnitsFromStart(const pb::Config& config, bool chosen_for_a_run) {
  return config.revision() >= 2 && !JudgedOnTests(config) &&
         (chosen_for_a_run || RulesOf(config).self_adapting);
}

void CompleteStop(pb::Config& config) {
  pb::StopConfig& stop = *config.mutable_stop();
  if (!stop.has_generations() && !stop.has_evaluations() && !stop.has_steps() &&
      !stop.has_seconds() && !stop.has_target()) {
    // These modes change the size of a generation.
    if (const Sampling sampling = SamplingOf(config); sampling.noisy || sampling.round > 0) {
      stop.set_evaluations(kGenerations * config.population() * config.repeats());
    } else {
      stop.set_generations(kGenerations);
    }
  }
  if (!stop.has_flat_generations()) {
    stop.set_flat_generations(JudgedOnTests(config) ? 0 : kFlatGenerations);
  }
}

// Before the journal's own rules, which would blame a field that the user did not set.
void RequireFitForAsynchronous(const Settings& settings, Use use) {
  const pb::Config& config = settings.message;
  const auto refuse_if = [&](bool wrong, std::string_view rule) {
    if (wrong) settings.Reject("asynchronous", "true", rule);
  };
  refuse_if(use == Use::kAskTell,
            "has no effect in your own loop; there, quorum and open_es.max_staleness let an update "
            "go ahead without slow results");
  refuse_if(JudgedOnTests(config) || config.has_federation() || config.task().has_module(),
            "is for a function or a command; to keep workers busy on a network, use a population "
            "of several times their number");
  refuse_if(!RulesOf(config).streams,
            fmt::format("needs cma_es or open_es; for {}, leave it out and use a population of "
                        "several times the workers",
                        StrategyName(config)));
  const Sampling sampling = SamplingOf(config);
  refuse_if(sampling.noisy || sampling.round > 0,
            "cannot be combined with a surrogate or `noisy`, which plan each generation from the "
            "whole of the last; leave one of them out");
  refuse_if(sampling.max_staleness > 0, "uses every result, however late; leave out max_staleness");
  refuse_if(!config.journal(), "keeps the order of arrival in the journal; leave out `journal`");
}

void RefuseWhatHasNoEffect(const Settings& settings, Use use) {
  const pb::Config& config = settings.message;
  if (use == Use::kAskTell && config.repeats() != 1) {
    settings.Reject("repeats", std::to_string(config.repeats()),
                    "has no effect in your own loop; average the repeats before Tell");
  }
  if (use == Use::kAskTell && config.retries() != 0) {
    settings.Reject("retries", std::to_string(config.retries()),
                    "has no effect in your own loop; try the ticket again before Tell");
  }
  if (use == Use::kAskTell && config.journal())
    settings.Reject("journal", "true", "has no effect in your own loop; Save keeps what was told");
  settings.RejectIf(config.history() && (use == Use::kAskTell || config.has_federation()),
                    "history", "is not kept in your own loop, or by a federation");
  if (!config.prior().empty()) {
    settings.RejectIf(use == Use::kAskTell, "prior",
                      "has no effect in your own loop; pass each earlier point to TellPoint");
    settings.RejectIf(JudgedOnTests(config), "prior",
                      "is for a function or a command; a network can begin from start_weights");
  }
  settings.RejectIf(
      DeclaresOutputs(config) &&
          (config.has_federation() ||
           (use == Use::kTask && !config.task().has_command() && !config.task().has_mujoco())),
      FirstOutputField(config),
      "needs named outputs, which only a command, a robot, and your own function or environment "
      "give");
  if (config.stop().has_steps() && !HasRollouts(config)) {
    settings.Reject("stop.steps", std::to_string(config.stop().steps()),
                    "counts steps in rollouts, and there are none here; use stop.evaluations");
  }
  if (!config.has_federation()) return;
  if (use != Use::kTask && use != Use::kFederate)
    settings.Reject("federation", "",
                    "has no effect here; it is for saltus::Federate and Aggregator");
  if (use == Use::kFederate && config.federation().has_client_column())
    settings.Reject("federation.client_column", "", "has no effect on clients of your own");
}

}  // namespace

void RequireGoal(Settings& settings, pb::Config::Goal goal, std::string_view caller) {
  pb::Config& config = settings.message;
  if (GoalOfObjective(config)) return;
  if (config.has_goal() && config.goal() != goal) {
    settings.Reject("goal", pb::Config::Goal_Name(config.goal()),
                    fmt::format("contradicts the call to {}", caller));
  }
  config.set_goal(goal);
}

void DefaultToSgd(pb::OptimizerConfig& optimizer, double rate) {
  if (optimizer.rule_case() == pb::OptimizerConfig::RULE_NOT_SET) optimizer.mutable_sgd();
  if (optimizer.has_sgd() && !optimizer.has_learning_rate()) optimizer.set_learning_rate(rate);
}

void DefaultForStrategy(const pb::Config& config, pb::OptimizerConfig& optimizer) {
  if (const std::optional<double> rate = RulesOf(config).sgd_rate) DefaultToSgd(optimizer, *rate);
}

double DefaultMaxSpeed(const pb::OptimizerConfig& optimizer) {
  double rate = optimizer.learning_rate();
  for (const pb::OptimizerConfig& entry : optimizer.parameter()) {
    if (entry.has_learning_rate()) rate = std::max(rate, entry.learning_rate());
  }
  return 2 * rate;
}

void CompleteOptimizer(pb::OptimizerConfig& optimizer) {
  if (optimizer.rule_case() == pb::OptimizerConfig::RULE_NOT_SET) optimizer.mutable_adam();
  for (pb::ClipConfig& group : *optimizer.mutable_clip()) FillDeclaredDefaults(group);
  if (!optimizer.has_clip_up() || optimizer.clip_up().has_max_speed()) return;
  if (const double speed = DefaultMaxSpeed(optimizer); speed > 0)
    optimizer.mutable_clip_up()->set_max_speed(speed);
}

void RequireOneGenerationFits(const Settings& settings, std::int64_t evaluations,
                              std::int64_t of_start) {
  const pb::StopConfig& stop = settings.message.stop();
  if (stop.has_evaluations() && stop.evaluations() < evaluations + of_start) {
    settings.Reject("stop.evaluations", std::to_string(stop.evaluations()),
                    fmt::format("must be at least {}, the evaluations of {}one generation",
                                evaluations + of_start, of_start > 0 ? "the start and " : ""));
  }
}

Settings Complete(Settings settings, Use use, std::size_t dimension) {
  Validate(settings);
  pb::Config& config = settings.message;
  if (!config.has_revision()) config.set_revision(use == Use::kAsSaved ? 1 : kNewestRevision);
  FitTaskToUse(settings, use);
  CompleteTask(config);
  dimension = DimensionOf(config, dimension);
  const bool named = HasStrategy(config);
  const bool callers_loop = use == Use::kAskTell || use == Use::kOptimizer;
  if (config.has_federation()) {
    CompleteFederation(config);
  } else if (!named) {
    ChooseStrategy(config, callers_loop ? 0 : dimension);
  }
  if (TakesUnitsFromStart(config, !named && !callers_loop)) DefaultToRelative(config);
  if (!RulesOf(config).takes_optimizer) {
    settings.RejectIf(use == Use::kOptimizer, StrategyName(config),
                      "takes no optimizer, so none can be made from this config");
  } else {
    if (!config.has_federation()) DefaultForStrategy(config, *config.mutable_optimizer());
    CompleteOptimizer(*config.mutable_optimizer());
  }
  CompleteCollection(config, dimension);
  if (HasStrategy(config)) CompleteStrategy(config, dimension);
  CompleteStop(config);
  config.mutable_checkpoint();
  ResolvePaths(config, "");
  // An optimizer block that only freezes would no longer do so with its defaults written out.
  std::unique_ptr<pb::OptimizerConfig> freezing(
      RulesOf(config).takes_optimizer ? nullptr : config.release_optimizer());
  FillDeclaredDefaults(config);
  if (freezing) config.set_allocated_optimizer(freezing.release());
  if (!config.task().has_module()) RefuseModuleSettings(settings);
  if (use != Use::kOptimizer) {
    if (config.asynchronous()) RequireFitForAsynchronous(settings, use);
    Validate(settings);
    if (config.task().has_module()) RequireFitForModule(settings);
    if (use != Use::kAsSaved) RefuseWhatHasNoEffect(settings, use);
  }
  return settings;
}

}  // namespace saltus::internal
