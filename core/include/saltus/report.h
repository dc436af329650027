#ifndef SALTUS_REPORT_H_
#define SALTUS_REPORT_H_

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "saltus/api.h"

namespace saltus {

enum class StopReason {
  kNone,  // Still running.
  kGenerations,
  kEvaluations,
  kSteps,
  kSeconds,
  kTarget,
  kConverged,  // The search has shrunk to a point, or its fitness no longer changes.
  kDiverged,   // The next step would have been too large to work with, and was not taken.
  kFlat,       // See stop.flat_generations.
  kFailed,     // See stop.failed_generations.
  kObserver,
  kInterrupted,     // By RunOptions::interrupt.
  kStagnated,       // cma_es has long made no progress.
  kIllConditioned,  // Its covariance is too narrow in some direction for doubles.
};

// In lower case, as in the program's JSON: "generations", "target" and so on.
SALTUS_API std::string_view ToString(StopReason reason);

// Stands for a figure that does not exist. Test for it with std::isnan.
inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

// The numbers that an evaluation gave, by name.
using Outputs = std::map<std::string, double>;

// The state of a run after a generation. Fitness is in the user's own units and sign.
struct Report {
  // Totals so far. `generation` is 1 after the first.
  std::int64_t generation = 0;
  std::int64_t evaluations = 0;
  std::int64_t steps = 0;
  std::int64_t failures = 0;
  std::int64_t too_late = 0;  // Results that were told but could no longer be used.
  std::int64_t restarts = 0;  // Of cma_es.
  double seconds = 0;
  double best_ever = kNoValue;

  // Of this generation's candidates, leaving out those that failed.
  double fitness_mean = kNoValue;
  double fitness_best = kNoValue;
  double sigma = kNoValue;

  // Of the mean on test episodes, if it was tested after this generation.
  double test_mean = kNoValue;
  double test_std = kNoValue;

  // From 0 to 1, toward the nearest limit on generations, evaluations, steps or seconds.
  double progress = kNoValue;
  StopReason stop_reason = StopReason::kNone;
  // If cma_es gave that reason, the usual name of its criterion, such as "tol_fun".
  std::string stop_detail{};

  // How far the point of `best_ever`, and the mean in its test, are from meeting the constraints.
  // 0 means that they do.
  double violation = 0;
  double test_violation = 0;

  // With `noisy`, that of `best_ever`, if this generation evaluated only the mean.
  double standard_error = kNoValue;

  // The members of the front or the archive, if the run has one.
  std::int64_t member_count = 0;
  // Of a front. One that is large and has many objectives is measured only now and then.
  double hypervolume = kNoValue;
  // Of an archive: the share of its cells that are filled, the sum of its members' leads over the
  // worst fitness, and the evaluations so far that had a descriptor outside its range.
  double coverage = kNoValue;
  double score = kNoValue;
  std::int64_t out_of_range = 0;
};

struct TestScore {
  std::int64_t episodes = 0;
  std::int64_t failures = 0;
  // Of the returns. For a policy they are NaN if any episode failed.
  double mean = kNoValue;
  double std = kNoValue;
  // The mean of each output, if the config declares any. `mean` is then that of its objective.
  Outputs outputs{};
};

}  // namespace saltus

#endif  // SALTUS_REPORT_H_
