#include "core/src/strategies/open_es.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/src/noise/noise.h"
#include "core/src/strategies/shaping.h"
#include "proto/src/schedule.h"

namespace saltus::internal {
namespace {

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

}  // namespace

OpenEs::OpenEs(const Settings& settings, const Layout& layout, ConstValues start)
    : config_(settings.message.open_es()),
      seed_(settings.message.seed()),
      descent_(settings, layout, start),
      shaped_(settings.message.population()),
      draw_weights_(shaped_.size() / (config_.mirrored() ? 2 : 1)) {
  descent_.RequireEffective(settings, "open_es.sigma", config_.sigma());
}

double OpenEs::SigmaAt(std::int64_t generation) const {
  return config_.sigma() * ScheduleFactor(config_.schedule(), generation + 1);
}

Stream OpenEs::NoiseOf(Ticket ticket) const {
  return {seed_, Purpose::kPerturbation, static_cast<std::uint64_t>(ticket.generation),
          static_cast<std::uint32_t>(config_.mirrored() ? ticket.member / 2 : ticket.member)};
}

void OpenEs::Sample(Ticket first, std::span<const Values> candidates) const {
  while (!candidates.empty()) {
    const int count = config_.mirrored() && first.member % 2 == 0 && candidates.size() > 1 ? 2 : 1;
    SampleDraw(first, candidates.first(count));
    first.member += count;
    candidates = candidates.subspan(count);
  }
}

void OpenEs::SampleDraw(Ticket first, std::span<const Values> candidates) const {
  const Stream noise = NoiseOf(first);
  const double sigma = SigmaAt(first.generation);
  const auto scale =
      static_cast<float>(config_.mirrored() && first.member % 2 == 1 ? -sigma : sigma);
  const auto perturb = [&](std::size_t begin, std::size_t size, float* plus, float* minus) {
    if (candidates.size() == 1)
      return Perturb(noise, begin, mean().subspan(begin, size), scale, plus);
    PerturbMirrored(noise, begin, mean().subspan(begin, size), scale, plus, minus);
  };
  if (const auto* floats = std::get_if<std::span<float>>(candidates.data())) {
    return perturb(0, mean().size(), floats->data(),
                   std::get<std::span<float>>(candidates.back()).data());
  }
  constexpr std::size_t kTile = 1024;
  alignas(64) std::array<std::array<float, kTile>, 2> tiles;
  for (std::size_t begin = 0; begin < mean().size(); begin += kTile) {
    const std::size_t size = std::min(kTile, mean().size() - begin);
    perturb(begin, size, tiles[0].data(), tiles[1].data());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      std::copy_n(tiles[i].data(), size, &std::get<std::span<double>>(candidates[i])[begin]);
    }
  }
}

StopReason OpenEs::Update(std::int64_t generation, std::span<const double> fitness) {
  Shape(config_.shaping(), fitness, shaped_);
  const double scale = -1 / (static_cast<double>(fitness.size()) * SigmaAt(generation));
  for (std::size_t draw = 0; draw < draw_weights_.size(); ++draw) {
    const double weight =
        scale * (config_.mirrored() ? shaped_[2 * draw] - shaped_[2 * draw + 1] : shaped_[draw]);
    if (!(std::abs(weight) <= std::numeric_limits<float>::max())) return StopReason::kDiverged;
    draw_weights_[draw] = static_cast<float>(weight);
  }
  const bool moved =
      descent_.Step(static_cast<double>(draw_weights_.size() * mean().size()),
                    [&](std::size_t begin, std::span<float> gradient) {
                      SumWeightedNoise(NoiseOf({generation, 0}), begin, draw_weights_, gradient);
                    });
  if (!moved) return StopReason::kDiverged;
  constexpr double kSmallestSigma = 1e-15;  // The gradient grows as 1 / sigma.
  return SigmaAt(generation + 1) < kSmallestSigma ? StopReason::kConverged : StopReason::kNone;
}

}  // namespace saltus::internal
