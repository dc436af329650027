#include "policies/src/training/job_player.h"

#include <algorithm>
#include <array>

#include "base/src/bytes.h"
#include "base/src/errors.h"
#include "core/src/ranking/statistics.h"
#include "core/src/weights/stored_moments.h"

namespace saltus::internal {

std::string JobPlayer::Play(std::string_view jobs, const RemoteSampler* sampler,
                            std::string_view shared) {
  ByteReader reader(jobs);
  const Normalizer normalizer{reader.Take<std::int64_t>(), reader.TakeArray<std::vector<double>>(),
                              reader.TakeArray<std::vector<double>>()};
  std::vector<Job> all;
  while (!reader.empty()) {
    all.push_back({reader.Take<Mode>(), reader.Take<Ticket>(),
                   reader.TakeArray<std::vector<float>>(),
                   reader.TakeArray<std::vector<std::uint64_t>>()});
  }
  std::vector<Turn> turns;
  for (Job& job : all) {
    for (const std::uint64_t seed : job.seeds) turns.push_back({&job, seed});
  }
  const std::unique_ptr<Distribution> distribution =
      sampler != nullptr ? sampler->Unpack(shared) : nullptr;
  const bool test = all.front().mode == Mode::kTest;
  const auto of_test =
      test ? ByteReader(shared).TakeArray<std::vector<float>>() : std::vector<float>();
  const auto write = [&](const Job& job, std::span<float> weights) {
    const std::vector<float>& given = test ? of_test : job.weights;
    if (weights.size() != (distribution ? sampler->dimension() : given.size()))
      Refuse("the factory made two environments whose spaces differ");
    if (distribution) return distribution->Sample(job.ticket, std::array{Values(weights)});
    std::ranges::copy(given, weights.begin());
  };
  for (std::size_t first = 0; first < turns.size() && !watch_.gave_up(); first += slots_) {
    const auto some = std::span(turns).subspan(first, std::min(slots_, turns.size() - first));
    if (first == 0 || !(test || (common_ && turns[first - 1].job == some.back().job)))
      Pack(some, write);
    PlayTurns(some, normalizer);
  }
  std::string results;
  for (const Job& job : all) AppendResult(job, results);
  return results;
}

void JobPlayer::Pack(std::span<const Turn> turns, WriteWeights write) {
  constexpr std::size_t kQuad = PackedWeights::kQuad;
  const std::size_t size = network_.layout().size();
  const bool alike =
      turns.front().job->mode == Mode::kTest || turns.front().job == turns.back().job;
  std::vector<float> rows((alike ? 1 : kQuad) * size);
  common_.reset();
  if (alike) {
    write(*turns.front().job, rows);
    common_.emplace(network_, rows);
    return;
  }
  const std::size_t lanes = source_.lanes();
  while (packed_.size() * lanes < turns.size()) packed_.emplace_back(network_, lanes);
  for (std::size_t slot = 0; slot < turns.size(); slot += kQuad) {
    for (std::size_t i = 0; i < kQuad && slot + i < turns.size(); ++i)
      write(*turns[slot + i].job, std::span(rows).subspan(i * size, size));
    packed_[slot / lanes].PackQuad(network_, rows.data(), size, slot % lanes);
  }
}

void JobPlayer::PlayTurns(std::span<const Turn> turns, const Normalizer& normalizer) {
  const std::size_t lanes = source_.lanes();
  const auto act = [&](const ForwardPass& whole) {
    for (std::size_t slot = 0; slot < turns.size(); slot += lanes) {
      if (!runner_.AnyRuns(slot, lanes)) continue;
      ForwardPass pass = whole;
      pass.vectors = 1;
      pass.observations += slot;
      pass.actions += slot;
      if (network_.state_size() > 0) pass.state += slot;
      Forward(network_, common_ ? *common_ : packed_[slot / lanes], pass);
    }
  };
  runner_.Play(act, normalizer, turns.front().job->mode, DivideUp(slots_, lanes),
               [&](std::size_t slot) {
                 return slot < turns.size() ? std::optional(turns[slot].seed) : std::nullopt;
               });
  for (std::size_t slot = 0; slot < turns.size(); ++slot) {
    Job& job = *turns[slot].job;
    const Episode episode = runner_.episode(slot);
    runner_.AddObservations(slot, job.observed);
    if (episode.error) std::rethrow_exception(episode.error);
    job.returns.push_back(episode.reward);
    if (!outputs_.empty()) job.trials.push_back(runner_.TrialOf(slot, outputs_));
    job.steps += static_cast<double>(episode.steps);
  }
}

void JobPlayer::AppendResult(const Job& job, std::string& results) const {
  Outcomes outcome(JobColumns(network_, outputs_, job.mode), 1);
  outcome.steps(0) = job.steps;
  outcome.fitness(0) = Mean(job.returns);
  if (!job.trials.empty()) outcome.Set(0, MeanOf(job.trials));
  if (outcome.columns().bytes) AppendMoments(outcome.bytes(0), job.observed);
  outcome.Pack(0, results);
  Append(results, watch_.overrun());
}

}  // namespace saltus::internal
