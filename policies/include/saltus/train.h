#ifndef SALTUS_TRAIN_H_
#define SALTUS_TRAIN_H_

#include <cstdint>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/environment.h"
#include "saltus/policy.h"
#include "saltus/report.h"
#include "saltus/run.h"

namespace saltus {

struct TrainResult : RunSummary {
  // The final mean, and the mean that tested best during training. With a front they are its most
  // balanced member and its first, and with an archive both are its best member.
  Policy policy;
  Policy best_policy;
  // Of `policy` on task.control.final_test_episodes that training never saw. NaN if there are none,
  // if any failed, or after an interrupt.
  double test_fitness = kNoValue;
  double test_std = kNoValue;
};

// Trains the network in the config's task.control, which must not name an environment, to maximise
// the return. An exception from an environment ends the run and reaches the caller.
SALTUS_API TrainResult Train(const EnvironmentFactory& factory, const Config& config = {},
                             const RunOptions& options = {});
SALTUS_API TrainResult Train(const BatchEnvironmentFactory& factory, const Config& config = {},
                             const RunOptions& options = {});

struct TestOptions {
  std::int64_t episodes = 100;  // At most 100,000,000.
  std::uint64_t seed = 0;       // A run's own seed gives the episodes of its test_fitness.
  int threads = 0;              // As in a config.
  std::int64_t max_steps = 0;   // Ends each episode after this many steps, unless it is 0.
};

// Plays a policy in Mode::kTest.
SALTUS_API TestScore TestPolicy(const Policy& policy, const EnvironmentFactory& factory,
                                const TestOptions& options = {});
SALTUS_API TestScore TestPolicy(const Policy& policy, const BatchEnvironmentFactory& factory,
                                const TestOptions& options = {});

}  // namespace saltus

#endif  // SALTUS_TRAIN_H_
