#include "core/src/strategies/open_es.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/src/noise/noise.h"
#include "core/src/strategies/shaping.h"

namespace saltus::internal {
namespace {

Perturbation PerturbationOf(const pb::Config& config) {
  const pb::OpenEsConfig& open_es = config.open_es();
  return {config.seed(), open_es.sigma(), open_es.schedule(), open_es.mirrored()};
}

void Shape(pb::OpenEsConfig::Shaping shaping, std::span<const double> fitness,
           std::span<double> weights) {
  switch (shaping) {
    case pb::OpenEsConfig::CENTERED_RANKS:
      return CenterRanks(fitness, weights);
    case pb::OpenEsConfig::Z_SCORE:
      return ZScores(fitness, weights);
    case pb::OpenEsConfig::NONE:
      return CenterValues(fitness, weights);
  }
}

bool Narrow(double value, float& narrow) {
  if (!(std::abs(value) <= std::numeric_limits<float>::max())) return false;
  narrow = static_cast<float>(value);
  return true;
}

}  // namespace

OpenEsDistribution::OpenEsDistribution(const pb::Config& config, const Layout& layout,
                                       ArchiveReader& archive)
    : perturbation_(PerturbationOf(config)) {
  Descent::ReadMean(archive, layout, mean_);
}

OpenEs::OpenEs(const Settings& settings, const Layout& layout, ConstValues start, Team& team)
    : shaping_(settings.message.open_es().shaping()),
      perturbation_(PerturbationOf(settings.message)),
      descent_(settings, layout, start, MaxStaleness(settings.message), team) {
  descent_.RequireEffective(settings, "open_es.sigma", perturbation_.unscheduled_sigma());
}

bool OpenEs::Weigh(std::int64_t generation, std::span<const Scored> results) {
  fitness_.clear();
  for (const Scored& result : results) fitness_.push_back(result.fitness);
  shaped_.resize(results.size());
  Shape(shaping_, fitness_, shaped_);

  const double sigma = SigmaAt(generation);
  const double scale = -1 / (static_cast<double>(results.size()) * sigma);
  terms_.resize(generation - results.front().ticket.generation + 1);
  std::size_t next = 0;
  for (std::size_t age = terms_.size(); age-- > 0;) {
    Term& term = terms_[terms_.size() - 1 - age];
    term.generation = generation - static_cast<std::int64_t>(age);
    term.draws.clear();
    const double noise_scale = scale * (SigmaAt(term.generation) / sigma);
    double total = 0;
    double of_draw = 0;
    for (; next < results.size() && results[next].ticket.generation == term.generation; ++next) {
      const std::int64_t member = results[next].ticket.member;
      if (perturbation_.DrawOf(member) >= std::ssize(term.draws)) {
        term.draws.resize(perturbation_.DrawOf(member) + 1);
        of_draw = 0;
      }
      of_draw += perturbation_.SignOf(member) * shaped_[next];
      total += shaped_[next];
      if (!Narrow(noise_scale * of_draw, term.draws.back())) return false;
    }
    if (!Narrow(age == 0 ? 0 : scale * total / sigma, term.drift)) return false;
  }
  return true;
}

void OpenEs::FormGradient(std::int64_t generation, std::size_t begin,
                          std::span<float> gradient) const {
  std::fill(gradient.begin(), gradient.end(), 0.0F);
  const float* const now = &MeanAt(generation)[begin];
  for (const Term& term : terms_) {
    if (const float drift = term.drift; drift != 0) {
      const float* const then = &MeanAt(term.generation)[begin];
      for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += drift * (then[i] - now[i]);
    }
    AddWeightedNoise(perturbation_.NoiseOf(term.generation, 0), begin, term.draws, gradient);
  }
}

StopReason OpenEs::Update(std::int64_t generation, std::span<const Scored> results) {
  const auto form = [&](std::size_t begin, std::span<float> gradient) {
    FormGradient(generation, begin, gradient);
  };
  const double draws = static_cast<double>(perturbation_.DrawOf(std::ssize(results))) *
                       static_cast<double>(MeanAt(generation).size());
  const bool moved = !results.empty() && Weigh(generation, results) &&
                     descent_.TryStep(draws, perturbation_.unscheduled_sigma(), form);
  descent_.EndGeneration(moved);
  if (!moved && !results.empty()) return StopReason::kDiverged;
  constexpr double kSmallestSigma = 1e-15;  // The gradient grows as 1 / sigma.
  return SigmaAt(generation + 1) < kSmallestSigma ? StopReason::kConverged : StopReason::kNone;
}

}  // namespace saltus::internal
