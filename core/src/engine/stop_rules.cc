#include "core/src/engine/stop_rules.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/src/strategy_rules.h"
#include "proto/src/validate.h"

namespace saltus {

std::string_view ToString(StopReason reason) {
  // In the order of the enum.
  constexpr std::array kNames = {"none",      "generations",    "evaluations", "steps",
                                 "seconds",   "target",         "converged",   "diverged",
                                 "flat",      "failed",         "observer",    "interrupted",
                                 "stagnated", "ill_conditioned"};
  const auto index = static_cast<std::size_t>(reason);
  return index < kNames.size() ? kNames[index] : "unknown";
}

namespace internal {

std::int64_t Quorum(const pb::Config& config, std::int64_t asked) {
  // 0.07 of 100 is 7, although the product of the doubles is a little more.
  return static_cast<std::int64_t>(
      std::ceil(config.quorum() * static_cast<double>(asked) * (1 - 1e-12)));
}

StopReason CheckStopRules(const pb::Config& config, std::int64_t evaluations, const Report& report,
                          Streaks streaks) {
  const pb::StopConfig& stop = config.stop();
  const bool on_tests = TargetIsForTests(config);
  const double judged = on_tests ? report.test_mean : report.best_ever;
  const bool feasible = (on_tests ? report.test_violation : report.violation) == 0;
  if (stop.has_target() && feasible &&
      GoalSign(config) * judged >= GoalSign(config) * stop.target()) {
    // Under noise it takes an estimate, which passes the target by more than chance would.
    if (!SamplingOf(config).noisy || std::abs(judged - stop.target()) >= 3 * report.standard_error)
      return StopReason::kTarget;
  }
  if (stop.failed_generations() > 0 && streaks.failed >= stop.failed_generations()) {
    return StopReason::kFailed;
  }
  if (stop.has_generations() && report.generation >= stop.generations()) {
    return StopReason::kGenerations;
  }
  if (stop.has_evaluations() && evaluations > stop.evaluations()) return StopReason::kEvaluations;
  if (stop.has_steps() && report.steps >= stop.steps()) return StopReason::kSteps;
  if (stop.has_seconds() && report.seconds >= stop.seconds()) return StopReason::kSeconds;
  if (stop.flat_generations() > 0 && streaks.flat >= stop.flat_generations()) {
    return StopReason::kFlat;
  }
  return StopReason::kNone;
}

double Progress(const pb::StopConfig& stop, const Report& report) {
  double progress = kNoValue;
  const auto consider = [&](bool set, auto done, auto limit) {
    if (!set) return;
    const double share = done >= limit ? 1 : static_cast<double>(done) / static_cast<double>(limit);
    progress = std::fmax(progress, share);
  };
  consider(stop.has_generations(), report.generation, stop.generations());
  consider(stop.has_evaluations(), report.evaluations, stop.evaluations());
  consider(stop.has_steps(), report.steps, stop.steps());
  consider(stop.has_seconds(), report.seconds, stop.seconds());
  return progress;
}

}  // namespace internal
}  // namespace saltus
