#include "core/src/strategies/cma/emitter.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace saltus::internal {
namespace {

pb::Config ConfigOfEmitter(const Emitter::Options& options, std::size_t dimension) {
  constexpr std::size_t kLargestForFull = 200;
  pb::Config config;
  config.set_revision(2);
  config.set_seed(options.seed);
  config.set_population(static_cast<std::int64_t>(options.population));
  config.set_threads(options.threads);
  pb::CmaEsConfig& cma = *config.mutable_cma_es();
  cma.set_sigma(options.sigma);
  cma.set_covariance(options.covariance.value_or(
      dimension <= kLargestForFull ? pb::CmaEsConfig::FULL : pb::CmaEsConfig::LIMITED));
  cma.set_orthogonal(options.converges && cma.covariance() != pb::CmaEsConfig::LIMITED);
  cma.set_active(options.converges);
  return config;
}

}  // namespace

Emitter::Emitter(const Options& options, const Space& space, std::span<const double> start)
    : config_(ConfigOfEmitter(options, start.size())),
      number_(options.number),
      axes_(space.axes()),
      gaussian_(config_, space, start),
      choices_(space, Stream{options.seed, Purpose::kChoices, 0, options.number}.Bits(UINT32_MAX)) {
  gaussian_.Restart(start, options.sigma, options.population);
  choices_.Restart(start, 0);
}

double Emitter::Bytes(const Options& options, std::size_t dimension) {
  return Gaussian::Bytes(ConfigOfEmitter(options, dimension).cma_es(),
                         static_cast<double>(dimension), static_cast<double>(options.population));
}

void Emitter::Restart(std::span<const double> coordinates, double sigma, std::int64_t generation) {
  gaussian_.Restart(coordinates, sigma, population());
  choices_.Restart(coordinates, generation);
  choices_.Favor(coordinates, 0.5);
}

void Emitter::MoveTo(std::span<const double> coordinates, double sigma) {
  gaussian_.Resume(coordinates, sigma);
  choices_.Favor(coordinates, 0.9);
}

double Emitter::SigmaOfStep(std::vector<double> step) {
  step.resize(gaussian_.mean().size());
  gaussian_.Whiten(step);
  double squares = 0;
  for (const double value : step) squares += value * value;
  return sigma() * std::sqrt(squares / static_cast<double>(step.size()));
}

void Emitter::Draw(std::int64_t generation) {
  gaussian_.Draw(
      {config_.seed(), Purpose::kEmitter, static_cast<std::uint64_t>(generation), number_});
  choices_.Draw(population(), generation);
}

bool Emitter::Learn(std::span<const Ranked> ranking) {
  const Ending ending = gaussian_.Update(ranking);
  choices_.Advance();
  if (!choices_.empty())
    choices_.Learn(gaussian_.weights(),
                   [&](std::size_t member, Values point) { Sample(member, point); });
  return ending.reason == StopReason::kNone;
}

std::vector<double> Emitter::Mean() const {
  std::vector<double> mean(gaussian_.mean().begin(), gaussian_.mean().end());
  mean.resize(axes_);
  choices_.AppendLikeliest(mean);
  return mean;
}

void Emitter::Save(CheckpointWriter& checkpoint) const {
  pb::Record record;
  gaussian_.Describe(*record.mutable_cma());
  checkpoint.Write(record);
  gaussian_.Save(checkpoint);
  choices_.Save(checkpoint);
}

void Emitter::Load(CheckpointReader& checkpoint) {
  const pb::CmaRecord record = checkpoint.Read(pb::Record::kCma).cma();
  checkpoint.Require(record.population() == population(), "the population of an emitter");
  gaussian_.Load(record, checkpoint);
  choices_.Load(checkpoint);
}

std::vector<Ranked> RankFeasibleFirst(std::span<Judged> results) {
  const auto key = [](const Judged& one) { return std::pair(one.violation, -one.value); };
  std::ranges::sort(results, {},
                    [&](const Judged& one) { return std::pair(key(one), one.member); });
  if (results.empty() || key(results.front()) == key(results.back())) return {};
  std::vector<Ranked> ranking;
  ranking.reserve(results.size());
  double rank = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (i > 0 && key(results[i]) != key(results[i - 1])) --rank;
    ranking.push_back({rank, results[i].member});
  }
  return ranking;
}

}  // namespace saltus::internal
