// What a Run tells its user about how the search went.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "proto/src/strategy_rules.h"
#include "run/src/loop/explanation.h"
#include "run/src/loop/search_run.h"

namespace saltus::internal {

void Run::WarnIfFruitless(RunSummary& summary) const {
  const StopReason reason = summary.stop_reason;
  if (summary.stop_detail == kOverrunDetail) return launch_.Notify(summary.explanation);
  if (summary.generations == 0 || reason == StopReason::kInterrupted ||
      reason == StopReason::kObserver)
    return;
  const bool has_one_result = search_.collection() == nullptr;
  if (std::isnan(summary.best_fitness)) {
    summary.explanation.insert(0,
                               "no evaluation gave a valid result, so the result is the start: ");
    const std::string& cause = asynchronous_ ? asynchronous_->last_cause() : last_cause_;
    if (!cause.empty()) summary.explanation += "; the last failure was that " + cause;
  } else if (!summary.feasible && problem_.facts().seeks_best_point) {
    summary.explanation =
        fmt::format("no point met every constraint, and at the nearest one {}; {}",
                    fmt::join(DescribeViolations(launch_.config(), summary.outputs), ", and "),
                    summary.explanation);
  } else if (has_one_result && search_.best_is_told()) {
    summary.explanation.insert(0,
                               "no evaluation was better than the prior's best, so the result is "
                               "from the prior, and is true only if the problem has not changed; ");
  } else if (has_one_result && search_.start_is_best()) {
    summary.explanation = fmt::format(
        "no candidate was better than the start, so unless that is the optimum, start again with a "
        "smaller {}.sigma; {}",
        summary.strategy, summary.explanation);
  } else {
    return;
  }
  launch_.Notify(summary.explanation);
}

void Run::MentionRetries() const {
  constexpr std::int64_t kEvaluationsForAFailure = 10;
  const pb::Config& config = launch_.config();
  if (config.retries() == 0) {
    if (config.repeats() > 1 &&
        report().failures * kEvaluationsForAFailure > report().evaluations) {
      launch_.Notify(fmt::format(
          "{} evaluations failed, and one failed repeat fails its whole candidate; if they fail by "
          "chance, set `retries`",
          report().failures));
    }
    return;
  }
  std::int64_t retries = 0;
  for (const std::int64_t theirs : launch_.team.Share(executor_->retries_made())) retries += theirs;
  if (retries > 0)
    launch_.Notify(
        fmt::format("there were {} retries, which the count of evaluations leaves out", retries));
}

void Run::MentionNoise() const {
  if (!search_.noisy()) {
    if (search_.SeesNoise()) Advise(AdviceOnNoise(launch_.config()));
  } else if (report().generation > 0 && !std::isnan(report().best_ever) &&
             std::isnan(report().standard_error)) {
    launch_.Notify(
        "the run ended before it evaluated its mean, so the best fitness is only the average of "
        "its last generation");
  } else if (search_.saw_outliers()) {
    launch_.Notify(
        "many results at the answer are alike, but others lie far off; the search ranks results, "
        "so it may have overlooked how much those count in the average; if they matter, raise "
        "`repeats` until each candidate meets several of them");
  }
}

// The first generation does not count, because it may have had to start workers or to compile.
void Run::MentionSlowness() {
  constexpr double kSlowSeconds = 0.02;
  const Report& now = report();
  if (!timed_from_) timed_from_.emplace(now.evaluations, now.seconds);
  const auto evaluations = static_cast<double>(now.evaluations - timed_from_->first);
  if (evaluations == 0 || now.seconds - timed_from_->second < kSlowSeconds * evaluations) return;
  Advise(std::exchange(advice_if_slow_, ""));
}

void Run::Advise(const std::string& advice) const {
  if (!advice.empty()) launch_.Notify(advice);
}

}  // namespace saltus::internal
