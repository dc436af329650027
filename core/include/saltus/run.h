#ifndef SALTUS_RUN_H_
#define SALTUS_RUN_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "saltus/report.h"

namespace saltus {

enum class Verdict { kContinue, kStop };

// Sees each generation's report, on the thread that started the run.
using Observer = std::function<Verdict(const Report&)>;

// The braces let a designated initializer leave fields out without a warning.
struct RunOptions {
  // Gets the config, metrics and weights. Refused if it holds a run. Empty writes nothing.
  std::filesystem::path folder{};
  std::vector<Observer> observers{};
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
};

}  // namespace saltus

#endif  // SALTUS_RUN_H_
