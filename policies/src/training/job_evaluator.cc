#include "policies/src/training/job_evaluator.h"

#include "base/src/bytes.h"
#include "base/src/errors.h"
#include "core/src/ranking/statistics.h"
#include "core/src/weights/stored_moments.h"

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

OutcomeColumns ColumnsOf(std::span<const std::string> outputs, bool bytes) {
  return {.constraints = outputs.empty() ? 0 : outputs.size() - 1,
          .trials = !outputs.empty(),
          .bytes = bytes};
}

}  // namespace

void JobEvaluator::Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  std::vector<float> weights(candidates.dimension());
  std::vector<std::uint64_t> seeds(episodes());
  const auto pack = [&](std::size_t from, std::size_t count) {
    std::string bytes = StartJobs(normalizer());
    for (std::size_t member = block.first + from; member < block.first + from + count; ++member) {
      candidates.Sample(member, std::span(weights));
      for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = EpisodeSeed(candidates, member, i);
      AppendJob(bytes, Mode::kTrain, weights, seeds);
    }
    return bytes;
  };
  const std::string results = play_({block.count, std::span(weights).size_bytes(), pack});
  ByteReader reader(results);
  for (std::size_t member = block.first; member < block.end(); ++member)
    Unpack(reader, member, outcomes);
}

void JobEvaluator::Unpack(ByteReader& results, std::size_t row, Outcomes& outcomes) {
  outcomes.Unpack(row, results);
  if (const auto overrun = results.Take<StopReason>(); overrun != StopReason::kNone)
    overrun_ = overrun;
}

TestScore JobEvaluator::Test(const PolicyTest& test) {
  const auto pack = [&](std::size_t first, std::size_t count) {
    std::string bytes = StartJobs(test.normalizer);
    for (std::size_t i = first; i < first + count; ++i)
      AppendJob(bytes, Mode::kTest, test.weights, std::array{test.seeds.Bits(Low(i))});
    return bytes;
  };
  std::vector<double> returns(test.episodes);
  const std::string results =
      play_({returns.size(), test.weights.size_bytes(), pack, test.progress});
  ByteReader reader(results);
  Outcomes played(ColumnsOf(outputs(), false), 1);
  std::vector<Trial> trials;
  for (double& value : returns) {
    Unpack(reader, 0, played);
    value = played.failed(0) ? kNoValue : played.fitness(0);
    if (!outputs().empty()) trials.push_back(played.trial(0));
  }
  return ScoreOf(returns, outputs(), trials);
}

JobPlayer::JobPlayer(const pb::Config& config, EnvironmentFactory factory, std::int64_t usual_steps,
                     EpisodeWatch::Notify notify)
    : source_(std::move(factory)),
      network_(NetworkOf(config, source_.spec())),
      outputs_(DeclaredOutputs(config)),
      watch_(config, source_.spec(), usual_steps, nullptr, std::move(notify)),
      runner_(network_, source_, watch_) {}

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
    Outcomes outcome(ColumnsOf(outputs_, mode == Mode::kTrain && network_.config().normalize()), 1);
    std::vector<Trial> trials;
    std::vector<double> returns;
    Moments observed;
    for (const std::uint64_t seed : reader.TakeArray<std::vector<std::uint64_t>>()) {
      if (watch_.gave_up()) break;
      runner_.Play(
          [&](const ForwardPass& pass) { Forward(network_, packed, pass); }, normalizer, mode, 1,
          [&](std::size_t slot) { return slot == 0 ? std::optional(seed) : std::nullopt; });
      const Episode episode = runner_.episode(0);
      runner_.AddObservations(0, observed);
      if (episode.error) std::rethrow_exception(episode.error);
      returns.push_back(episode.reward);
      if (!outputs_.empty()) trials.push_back(runner_.TrialOf(0, outputs_));
      outcome.steps(0) += static_cast<double>(episode.steps);
    }
    outcome.fitness(0) = Mean(returns);
    if (!trials.empty()) outcome.Set(0, MeanOf(trials));
    if (outcome.columns().bytes) AppendMoments(outcome.bytes(0), observed);
    outcome.Pack(0, results);
    Append(results, watch_.overrun());
  }
  return results;
}

}  // namespace saltus::internal
