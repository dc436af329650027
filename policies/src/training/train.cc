#include "saltus/train.h"

#include <algorithm>

#include "base/src/errors.h"
#include "base/src/threads.h"
#include "policies/src/rollouts/policy_state.h"
#include "policies/src/rollouts/runner_pool.h"
#include "policies/src/training/policy_problem.h"
#include "policies/src/training/policy_test.h"

namespace saltus {
namespace internal {
namespace {

template <class Factory>
TrainResult TrainWith(const Factory& factory, const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Launch launch(config, Use::kTrain, options, team);
    EnvironmentSource source(factory);
    return PolicyProblem(launch, source).Train();
  });
}

template <class Factory>
TestScore TestWith(const Policy& policy, const Factory& factory, const TestOptions& options) {
  EnvironmentSource source(factory);
  return PlayPolicy(policy, source, options, {options.seed, Purpose::kTestSeed});
}

}  // namespace

TestScore PlayPolicy(const Policy& policy, EnvironmentSource& source, const TestOptions& options,
                     const Stream& seeds, Mode mode, std::span<const std::string> outputs) {
  constexpr std::int64_t kMostEpisodes = 100'000'000;
  if (options.episodes < 1 || options.episodes > kMostEpisodes) {
    Refuse("episodes = {}: must be at least 1 and at most {}", options.episodes, kMostEpisodes);
  }
  RequireMemory(static_cast<double>(options.episodes * sizeof(double)), "the test",
                "use fewer episodes");
  Config threads;
  threads.Set("threads", std::to_string(options.threads));
  const EnvironmentSpec& spec = source.spec();
  if (static_cast<std::size_t>(spec.observations) != policy.observations()) {
    Refuse("the policy takes {} observations, but the environment gives {}", policy.observations(),
           spec.observations);
  }
  if (spec.actions != policy.actions())
    Refuse("the policy's actions are not those of the environment");
  if (const auto& images = PolicyState::Of(policy).network.images();
      !images.empty() && std::ranges::count(spec.images, images.front()) == 0)
    Refuse("the policy's image is not that of the environment");
  if (options.max_steps < 0) Refuse("max_steps = {}: must be at least 0", options.max_steps);
  EpisodeWatch watch(options.max_steps > 0 ? std::min(options.max_steps, spec.max_steps)
                                           : spec.max_steps);
  RunnerPool pool(PolicyState::Of(policy).network, source, ThreadBudget(options.threads), watch);
  return pool.Test({policy.weights(),
                    PolicyState::Of(policy).normalizer,
                    options.episodes,
                    seeds,
                    outputs,
                    {},
                    mode});
}

}  // namespace internal

TrainResult Train(const EnvironmentFactory& factory, const Config& config,
                  const RunOptions& options) {
  return internal::TrainWith(factory, config, options);
}

TrainResult Train(const BatchEnvironmentFactory& factory, const Config& config,
                  const RunOptions& options) {
  return internal::TrainWith(factory, config, options);
}

TestScore TestPolicy(const Policy& policy, const EnvironmentFactory& factory,
                     const TestOptions& options) {
  return internal::TestWith(policy, factory, options);
}

TestScore TestPolicy(const Policy& policy, const BatchEnvironmentFactory& factory,
                     const TestOptions& options) {
  return internal::TestWith(policy, factory, options);
}

}  // namespace saltus
