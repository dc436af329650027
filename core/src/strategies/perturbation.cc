#include "core/src/strategies/perturbation.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/src/noise/noise.h"
#include "proto/src/schedule.h"

namespace saltus::internal {

Perturbation::Perturbation(std::uint64_t seed, double sigma, pb::ScheduleConfig schedule,
                           bool mirrored)
    : seed_(seed), sigma_(sigma), schedule_(std::move(schedule)), mirrored_(mirrored) {}

double Perturbation::SigmaAt(std::int64_t generation) const {
  return sigma_ * ScheduleFactor(schedule_, generation + 1);
}

Stream Perturbation::NoiseOf(std::int64_t generation, std::int64_t draw) const {
  return {seed_, Purpose::kPerturbation, static_cast<std::uint64_t>(generation),
          static_cast<std::uint32_t>(draw)};
}

void Perturbation::Sample(std::span<const float> mean, Ticket first,
                          std::span<const Values> candidates) const {
  const double sigma = SigmaAt(first.generation);
  while (!candidates.empty()) {
    const int count =
        candidates.size() > 1 && DrawOf(first.member) == DrawOf(first.member + 1) ? 2 : 1;
    SampleDraw(mean, first, sigma, candidates.first(count));
    first.member += count;
    candidates = candidates.subspan(count);
  }
}

void Perturbation::SampleDraw(std::span<const float> mean, Ticket first, double sigma,
                              std::span<const Values> candidates) const {
  const Stream noise = NoiseOf(first.generation, DrawOf(first.member));
  const auto scale = static_cast<float>(SignOf(first.member) * sigma);
  const auto perturb = [&](std::size_t begin, std::size_t size, float* plus, float* minus) {
    if (candidates.size() == 1)
      return Perturb(noise, begin, mean.subspan(begin, size), scale, plus);
    PerturbMirrored(noise, begin, mean.subspan(begin, size), scale, plus, minus);
  };
  if (const auto* floats = std::get_if<std::span<float>>(candidates.data())) {
    return perturb(0, mean.size(), floats->data(),
                   std::get<std::span<float>>(candidates.back()).data());
  }
  constexpr std::size_t kTile = 1024;
  alignas(64) std::array<std::array<float, kTile>, 2> tiles;
  for (std::size_t begin = 0; begin < mean.size(); begin += kTile) {
    const std::size_t size = std::min(kTile, mean.size() - begin);
    perturb(begin, size, tiles[0].data(), tiles[1].data());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      std::copy_n(tiles[i].data(), size, &std::get<std::span<double>>(candidates[i])[begin]);
    }
  }
}

}  // namespace saltus::internal
