#include "run/src/loop/explanation.h"

#include <fmt/format.h>

#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

std::string ExplainConvergence(const pb::Config& config, std::string_view criterion) {
  const std::string strategy = StrategyName(config);
  if (criterion == "tol_fun")
    return fmt::format(
        "the search has converged, and the fitness has all but stopped changing; for more digits, "
        "lower {}.tol_fun",
        strategy);
  if (criterion == "equal_fun_values")
    return fmt::format("the best fitness no longer changes; set {}.tol_fun to 0 to go on",
                       strategy);
  if (criterion == "tol_x")
    return fmt::format("the candidates are all but equal; lower {}.tol_x to go on", strategy);
  return fmt::format(
      "the steps have become too small to change the point; to look further, start again with a "
      "larger {}.sigma",
      strategy);
}

}  // namespace

std::string ExplainEnding(StopReason reason, const pb::Config& config, const Report& report) {
  const pb::StopConfig& stop = config.stop();
  const auto limit = [&](auto value) {
    if (report.stop_detail == kOverrunDetail) {
      return fmt::format(
          "one episode alone passed stop.{1}, which is {0}, so the run was stopped; if episodes "
          "may "
          "never end, set task.{2}.max_steps",
          value, ToString(reason), config.task().has_mujoco() ? "mujoco" : "control");
    }
    return fmt::format("the run reached its limit of {0} {1}; raise stop.{1} to go on", value,
                       ToString(reason));
  };
  switch (reason) {
    case StopReason::kGenerations:
      return limit(stop.generations());
    case StopReason::kEvaluations:
      if (report.evaluations < stop.evaluations()) {
        return fmt::format(
            "another generation would pass the limit of {} evaluations; raise stop.evaluations to "
            "go on",
            stop.evaluations());
      }
      return limit(stop.evaluations());
    case StopReason::kSteps:
      return limit(stop.steps());
    case StopReason::kSeconds:
      return limit(stop.seconds());
    case StopReason::kTarget:
      return fmt::format("the fitness reached {}; change stop.target to go on", stop.target());
    case StopReason::kConverged:
      return ExplainConvergence(config, report.stop_detail);
    case StopReason::kDiverged:
      return fmt::format("{}{}", RulesOf(config).if_diverged,
                         config.constraint().empty()
                             ? ""
                             : "; a constraint holds the search back only if its output keeps "
                               "changing far outside its bound");
    case StopReason::kFlat:
      return fmt::format(
          "all candidates scored the same for {} generations in a row; raise {}.sigma, or "
          "stop.flat_generations",
          stop.flat_generations(), StrategyName(config));
    case StopReason::kFailed:
      return fmt::format(fmt::runtime(config.has_federation()
                                          ? "too few clients answered, for {} rounds in a row; try "
                                            "lower learning rates, or raise stop.failed_generations"
                                          : "every evaluation failed, for {} generations in a row; "
                                            "start elsewhere, or raise stop.failed_generations"),
                         stop.failed_generations());
    case StopReason::kStagnated:
      return fmt::format(
          "the fitness has long made no progress; set {}.stagnation to false to go on",
          StrategyName(config));
    case StopReason::kIllConditioned:
      return fmt::format(
          "the search has become too narrow in some direction; raise {}.max_condition to go on",
          StrategyName(config));
    case StopReason::kObserver:
      return "an observer asked the run to stop";
    case StopReason::kInterrupted:
      return "the run was interrupted";
    case StopReason::kNone:
      break;
  }
  return "";
}

}  // namespace saltus::internal
