#ifndef SALTUS_RUN_H_
#define SALTUS_RUN_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "saltus/history.h"
#include "saltus/layout.h"
#include "saltus/ranks.h"
#include "saltus/report.h"

namespace saltus {

enum class Verdict { kContinue, kStop };

// Sees each generation's report, on the thread that started the run.
using Observer = std::function<Verdict(const Report&)>;

// The braces let a designated initializer leave fields out without a warning.
struct RunOptions {
  // Gets the config, metrics, checkpoints and weights. Empty writes nothing.
  std::filesystem::path folder{};
  // Goes on with the run in the folder, or starts one. Otherwise a folder with a run is refused.
  // What the config leaves out is then as that run stored it, except for `threads`.
  bool resume = false;
  // Bounds: one for each value of the start, one for all, or none. Infinity is no bound.
  BoundValues lower{};
  BoundValues upper{};
  std::vector<Observer> observers{};
  // Once this is true, the run saves and ends. Of the generation under way only a new best point is
  // kept. It may be set by another thread or a signal handler; the library installs none.
  const std::atomic<bool>* interrupt = nullptr;
  // Hears what a user should know, such as that a damaged checkpoint was passed over.
  std::function<void(const std::string&)> notices{};
  // Shares the run among processes, which all make the same call. Only rank 0 uses the folder.
  Ranks ranks{};
  // Hears how far the test of a final policy is, on the thread that started the run.
  std::function<void(std::int64_t played, std::int64_t episodes)> test_progress{};
  // Earlier evaluations of a function or a command, beside those in the config's `prior`.
  std::vector<Evaluations> prior{};
};

// How a run ended.
struct RunSummary {
  StopReason stop_reason = StopReason::kNone;
  std::int64_t generations = 0;
  std::int64_t evaluations = 0;
  std::int64_t failures = 0;
  std::int64_t steps = 0;
  double seconds = 0;
  // The best candidate's. NaN if no evaluation succeeded.
  double best_fitness = kNoValue;
  // As in Report.
  std::int64_t restarts = 0;
  std::string stop_detail{};
  // As a config names it. It is empty for a federation whose clients bring their own gradients.
  std::string strategy{};
  // Why the run ended, as a sentence that names the setting which would change that.
  std::string explanation{};
  // At the best point, or of a policy in its final test: the outputs, whether they meet every
  // constraint, and the names of the constraints that they break.
  Outputs outputs{};
  bool feasible = true;
  std::vector<std::string> violated{};
  // Every evaluation, on rank 0. It is null unless the run keeps a history, as it does with a
  // journal or a small stop.evaluations.
  std::shared_ptr<const Evaluations> history{};
  // With `noisy`, that of best_fitness.
  double standard_error = kNoValue;
  // With several objectives, the feasible points that no other dominates. With descriptors, the
  // best point of each filled cell. Otherwise they are null.
  std::shared_ptr<const Evaluations> front{};
  std::shared_ptr<const Evaluations> archive{};
  // As in Report.
  double hypervolume = kNoValue;
  double coverage = kNoValue;
  double score = kNoValue;
  std::int64_t out_of_range = 0;
  // The point from which the hypervolume is measured, and the fitness from which the score is.
  std::vector<double> reference{};
  double worst_fitness = kNoValue;
  // The share of the workers' time that went into evaluations, from 0 to 1. It is NaN if an
  // evaluation took less than a millisecond on average.
  double busy = kNoValue;
};

}  // namespace saltus

#endif  // SALTUS_RUN_H_
