#include "core/src/evaluators/job_evaluator.h"

#include "base/src/bytes.h"
#include "base/src/errors.h"
#include "core/src/engine/statistics.h"
#include "core/src/networks/moments_bytes.h"
#include "core/src/rollouts/runner_pool.h"

namespace saltus::internal {
namespace {

void AppendJob(std::string& bytes, Mode mode, std::span<const float> weights,
               std::span<const std::uint64_t> seeds) {
  Append(bytes, mode);
  AppendArray(bytes, weights);
  AppendArray(bytes, seeds);
}

// What a run of jobs starts with.
std::string StartJobs(const Normalizer& normalizer) {
  std::string bytes;
  Append(bytes, normalizer.count());
  AppendArray(bytes, normalizer.mean());
  AppendArray(bytes, normalizer.scale());
  return bytes;
}

}  // namespace

void JobEvaluator::Score(const Search& search, int /*worker*/, std::size_t first,
                         std::span<Outcome> outcomes) {
  std::vector<float> weights(search.layout().size());
  std::vector<std::uint64_t> seeds(episodes());
  const Values candidate = std::span(weights);
  const auto pack = [&](std::size_t from, std::size_t count) {
    std::string bytes = StartJobs(normalizer());
    for (std::size_t member = first + from; member < first + from + count; ++member) {
      search.SampleMembers(member, {&candidate, 1});
      for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = EpisodeSeed(search, member, i);
      AppendJob(bytes, Mode::kTrain, weights, seeds);
    }
    return bytes;
  };
  const std::string results = run_({outcomes.size(), std::span(weights).size_bytes(), pack});
  ByteReader reader(results);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    outcomes[i] = reader.Take<Outcome>();
    UnpackExtras(first + i, reader);
  }
}

TestScore JobEvaluator::Test(std::span<const float> weights, const Normalizer& normalizer,
                             std::int64_t episodes, const Stream& seeds) {
  const auto pack = [&](std::size_t first, std::size_t count) {
    std::string bytes = StartJobs(normalizer);
    for (std::size_t i = first; i < first + count; ++i)
      AppendJob(bytes, Mode::kTest, weights, std::array{seeds.Bits(Low(i))});
    return bytes;
  };
  std::vector<double> returns(episodes);
  const std::string results = run_({returns.size(), weights.size_bytes(), pack});
  ByteReader reader(results);
  for (double& value : returns) value = reader.Take<Outcome>().fitness;
  return ScoreOf(returns);
}

JobPlayer::JobPlayer(const pb::NetworkConfig& config, EnvironmentFactory factory)
    : source_(std::move(factory)),
      network_(source_.spec().observations, config, source_.spec().actions),
      runner_(network_, source_) {}

std::string JobPlayer::Play(std::string_view jobs) {
  std::string results;
  ByteReader reader(jobs);
  const Normalizer normalizer{reader.Take<std::int64_t>(), reader.TakeArray<std::vector<double>>(),
                              reader.TakeArray<std::vector<double>>()};
  while (!reader.empty()) {
    const auto mode = reader.Take<Mode>();
    const auto weights = reader.TakeArray<std::vector<float>>();
    if (weights.size() != network_.layout().size())
      Refuse("the factory made two environments whose spaces differ");
    const PackedWeights packed(network_, weights);
    Outcome outcome;
    std::vector<double> returns;
    Moments observed;
    for (const std::uint64_t seed : reader.TakeArray<std::vector<std::uint64_t>>()) {
      runner_.Play(
          [&](const ForwardPass& pass) { Forward(network_, packed, pass); }, normalizer, mode, 1,
          [&](std::size_t slot) { return slot == 0 ? std::optional(seed) : std::nullopt; });
      const Episode episode = runner_.episode(0);
      runner_.AddObservations(0, observed);
      if (episode.error) std::rethrow_exception(episode.error);
      returns.push_back(episode.reward);
      outcome.steps += episode.steps;
    }
    outcome.fitness = Mean(returns);
    Append(results, outcome);
    if (mode == Mode::kTrain && network_.config().normalize()) AppendMoments(results, observed);
  }
  return results;
}

}  // namespace saltus::internal
