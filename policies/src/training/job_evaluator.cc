#include "policies/src/training/job_evaluator.h"

#include "base/src/bytes.h"

namespace saltus::internal {
namespace {

// Shorter weights cost less to send than to sample from a copy of the distribution.
constexpr std::size_t kLongWeights = 4096;

// Without weights, it has those of its ticket, or in a test the shared ones.
void AppendJob(std::string& bytes, Mode mode, Ticket ticket, std::span<const float> weights,
               std::span<const std::uint64_t> seeds) {
  Append(bytes, mode);
  Append(bytes, ticket);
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

OutcomeColumns JobColumns(const Network& network, std::span<const std::string> outputs, Mode mode) {
  return {.constraints = outputs.empty() ? 0 : outputs.size() - 1,
          .trials = !outputs.empty(),
          .bytes = mode == Mode::kTrain && network.config().normalize()};
}

void JobEvaluator::Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  const bool by_ticket = candidates.packs() && candidates.dimension() >= kLongWeights;
  std::vector<float> weights(by_ticket ? 0 : candidates.dimension());
  std::vector<std::uint64_t> seeds(episodes());
  const auto pack = [&](std::size_t from, std::size_t count) {
    std::string bytes = StartJobs(normalizer());
    for (std::size_t member = block.first + from; member < block.first + from + count; ++member) {
      if (!by_ticket) candidates.Sample(member, std::span(weights));
      for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = EpisodeSeed(candidates, member, i);
      AppendJob(bytes, Mode::kTrain, candidates.TicketOf(member), weights, seeds);
    }
    return bytes;
  };
  const auto fail = [&](std::size_t count, const std::string& cause) {
    return Failures(Mode::kTrain, count, cause);
  };
  Jobs jobs{block.count, std::span(weights).size_bytes(), pack, fail};
  if (by_ticket) {
    jobs.outline = [&] { return candidates.Outline(); };
    jobs.shared = [&] { return candidates.Pack(); };
  }
  const std::string results = play_(jobs);
  ByteReader reader(results);
  for (std::size_t member = block.first; member < block.end(); ++member)
    Unpack(reader, member, outcomes);
}

std::string JobEvaluator::Failures(Mode mode, std::size_t count, const std::string& cause) const {
  Outcomes failed(JobColumns(network(), outputs(), mode), 1);
  failed.Set(0, {kNoValue, cause});
  std::string results;
  for (; count > 0; --count) {
    failed.Pack(0, results);
    Append(results, StopReason::kNone);
  }
  return results;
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
      AppendJob(bytes, Mode::kTest, {}, {}, std::array{test.seeds.Bits(Low(i))});
    return bytes;
  };
  std::vector<double> returns(test.episodes);
  const auto fail = [&](std::size_t count, const std::string& cause) {
    return Failures(Mode::kTest, count, cause);
  };
  const auto shared = [&] {
    std::string bytes;
    AppendArray(bytes, test.weights);
    return bytes;
  };
  const std::string results =
      play_({returns.size(), 0, pack, fail, nullptr, shared, test.progress});
  ByteReader reader(results);
  Outcomes played(JobColumns(network(), outputs(), Mode::kTest), 1);
  std::vector<Trial> trials;
  for (double& value : returns) {
    Unpack(reader, 0, played);
    value = played.failed(0) ? kNoValue : played.fitness(0);
    if (!outputs().empty()) trials.push_back(played.trial(0));
  }
  return ScoreOf(returns, outputs(), trials);
}

}  // namespace saltus::internal
