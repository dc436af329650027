#include "core/src/run/rollout_run.h"

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/evaluators/rollout_evaluator.h"
#include "core/src/rollouts/policy_state.h"
#include "core/src/run/generation_stepper.h"
#include "core/src/run/run_folder.h"
#include "core/src/run/run_loop.h"
#include "proto/src/complete.h"
#include "proto/src/rollout_values.h"

namespace saltus {
namespace internal {
namespace {

Network NetworkOf(const Settings& settings, const EnvironmentSpec& spec) {
  return {spec.observations, RolloutValues(settings.message).network(), spec.actions};
}

double RequireRolloutsFit(const Settings& settings, const Network& network) {
  ApplySimdCap();
  const double policies_bytes = 4.0 * sizeof(float) * static_cast<double>(network.layout().size());
  return Search::RequireFits(settings, network.layout(),
                             RolloutEvaluator::Bytes(settings.message, network) + policies_bytes);
}

Search StartSearch(const Settings& settings, const Network& network, const SearchOptions& options) {
  Search::RequireFits(settings, network.layout(), 0);  // Before a start is made.
  const std::vector<float> start = network.InitialWeights(settings.message.seed());
  return {settings, network.layout(), std::span(start), options};
}

// What the weights that a run starts from had observed.
Moments ObservedBefore(const Settings& settings, const Network& network) {
  if (!settings.message.has_start_weights()) return {};
  SafetensorsReader file(WeightsPath(settings.message.start_weights()));
  const Normalizer normalizer = Normalizer::Read(file, network.observations());
  if (normalizer.empty() == network.config().normalize()) {
    settings.Reject("start_weights", Quoted(settings.message.start_weights()),
                    fmt::format("was trained {} a normaliser, so the network needs normalize: {}",
                                normalizer.empty() ? "without" : "with", !normalizer.empty()));
  }
  return normalizer.ToMoments();
}

template <class Factory>
TrainResult TrainWith(const Factory& factory, const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Launch launch(Complete(Settings::Of(config), Use::kTrain), options, team);
    EnvironmentSource source(factory);
    return RunRollouts(launch, source, 0);
  });
}

template <class Factory>
TestScore TestWith(const Policy& policy, const Factory& factory, const TestOptions& options) {
  constexpr std::int64_t kMostEpisodes = 100'000'000;
  if (options.episodes < 1 || options.episodes > kMostEpisodes) {
    Refuse("episodes = {}: must be at least 1 and at most {}", options.episodes, kMostEpisodes);
  }
  RequireMemory(static_cast<double>(options.episodes * sizeof(double)), "the test",
                "use fewer episodes");
  Config threads;
  threads.Set("threads", std::to_string(options.threads));
  EnvironmentSource source(factory);
  const EnvironmentSpec& spec = source.spec();
  if (static_cast<std::size_t>(spec.observations) != policy.observations()) {
    Refuse("the policy takes {} observations, but the environment gives {}", policy.observations(),
           spec.observations);
  }
  if (spec.actions != policy.actions())
    Refuse("the policy's actions are not those of the environment");
  RunnerPool pool(PolicyState::Of(policy).network, source, ThreadBudget(options.threads));
  return pool.Test(policy.weights(), PolicyState::Of(policy).normalizer, options.episodes,
                   {options.seed, Purpose::kTestSeed});
}

}  // namespace

double CheckRollouts(const Settings& settings, const EnvironmentSource& source) {
  const Network network = NetworkOf(settings, source.spec());
  const double bytes = RequireRolloutsFit(settings, network);
  StartSearch(settings, network, {});
  ObservedBefore(settings, network);
  return bytes;
}

TrainResult RunRollouts(const Launch& launch, EnvironmentSource& source,
                        std::uint32_t data_checksum) {
  const Settings& settings = launch.settings;
  const Network network = NetworkOf(settings, source.spec());
  RequireRolloutsFit(settings, network);
  RunnerPool pool(network, source, ThreadBudget(launch.config().threads()),
                  launch.options.interrupt);
  RolloutEvaluator evaluator(launch.config(), pool);
  return RunPolicySearch(launch, network, evaluator, "", data_checksum);
}

TrainResult RunPolicySearch(const Launch& launch, const Network& network,
                            PolicyEvaluator& evaluator, const std::string& spaces,
                            std::uint32_t data_checksum) {
  // The shapes alone do not tell one space of actions from another.
  const ActionSpace& actions = network.actions();
  const std::string space = fmt::format("{} {} {} {}", actions.choices, fmt::join(actions.low, " "),
                                        fmt::join(actions.high, " "), spaces);
  Search search =
      StartSearch(launch.settings, network,
                  launch.ForSearch(Crc32(data_checksum, std::as_bytes(std::span(space)))));
  if (!launch.will_load) search.Observe(ObservedBefore(launch.settings, network));
  GenerationStepper stepper(search, evaluator);
  const auto last = [&] {
    return PolicyState::MakePolicy(network, search.mean(), Normalizer(search.observed()), spaces);
  };
  const auto best = [&] {
    return PolicyState::MakePolicy(network, search.best_tested(),
                                   Normalizer(search.observed_at_best()), spaces);
  };
  RunSummary summary = RunLoop(stepper, launch, [&](const std::filesystem::path& folder) {
    last().Save(folder / kWeightsFile);
    best().Save(folder / kBestFile);
  });
  if (summary.stop_reason == StopReason::kInterrupted) return {summary, last(), best()};
  const TestScore score =
      evaluator.Test(search.mean(), Normalizer(search.observed()), TestOptions().episodes,
                     {launch.config().seed(), Purpose::kTestSeed});
  const std::atomic<bool>* const interrupt = launch.options.interrupt;
  if (launch.team.Any(interrupt != nullptr && *interrupt && score.failures > 0))
    summary.stop_reason = StopReason::kInterrupted;
  return {summary, last(), best(), score.mean, score.std};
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
