#include "core/src/strategies/perturbation.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/src/bytes.h"
#include "core/src/noise/noise.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/schedule.h"

namespace saltus::internal {

namespace {

constexpr double kNarrowest = 0x1p-20;

// From the middle of an integer's stretch, about one draw in a hundred then leaves it.
double LeastSigma(const Axis& axis, double mean) {
  const Axis::Gaps gaps = axis.GapsAround(mean);
  return (gaps.below + gaps.above) / 5;
}

}  // namespace

std::optional<LowRankNoise> LowRankOf(const pb::Config& config, const Layout& layout) {
  const std::int64_t rank = SamplingOf(config).low_rank;
  if (rank == 0) return std::nullopt;
  std::vector<bool> frozen;
  for (const Layout::Tensor& tensor : layout.tensors())
    frozen.push_back(IsFrozen(config.optimizer(), tensor.name));
  return LowRankNoise(layout, rank, frozen);
}

Purpose PurposeOf(const Sampling& sampling) {
  if (sampling.signs) return Purpose::kSigns;
  return sampling.low_rank > 0 ? Purpose::kFactors : Purpose::kPerturbation;
}

Perturbation::Perturbation(const pb::Config& config, const Space& space)
    : space_(space),
      population_(config.population()),
      seed_(config.seed()),
      sampling_(SamplingOf(config)),
      low_rank_(LowRankOf(config, space.layout())),
      saves_narrowing_(config.revision() >= 2) {}

void Perturbation::Narrow(double factor) {
  narrowing_ = std::clamp(narrowing_ * factor, kNarrowest, 1.0);
}

void Perturbation::Save(CheckpointWriter& checkpoint) const {
  if (saves_narrowing_) checkpoint.WriteArray(std::span(&narrowing_, 1));
}

void Perturbation::Load(CheckpointReader& checkpoint) {
  if (!saves_narrowing_) return;
  checkpoint.ReadArray(std::span(&narrowing_, 1));
  checkpoint.Require(narrowing_ >= kNarrowest && narrowing_ <= 1, "a sigma");
}

std::string Perturbation::Pack(std::span<const float> mean, std::span<const float> sigmas) const {
  std::string packed;
  Append(packed, narrowing_);
  AppendArray(packed, mean);
  AppendArray(packed, sigmas);
  return packed;
}

double Perturbation::SigmaAt(std::int64_t generation) const {
  return narrowing_ * sampling_.sigma * ScheduleFactor(sampling_.schedule, generation + 1);
}

Stream Perturbation::NoiseOf(std::int64_t generation, std::int64_t draw) const {
  return {seed_, PurposeOf(sampling_), static_cast<std::uint64_t>(generation),
          static_cast<std::uint32_t>(draw)};
}

void Perturbation::Sample(std::span<const float> mean, std::span<const float> sigmas, Ticket first,
                          std::span<const Values> candidates) const {
  const double sigma = SigmaAt(first.generation);
  while (!candidates.empty()) {
    const int count =
        candidates.size() > 1 && DrawOf(first.member) == DrawOf(first.member + 1) ? 2 : 1;
    SampleDraw(mean, sigmas, first, sigma, candidates.first(count));
    for (int i = 0; i < count && space_.transforms(); ++i)
      ToPoint(mean, sigmas.empty() ? sigma : 0, candidates[i]);
    first.member += count;
    candidates = candidates.subspan(count);
  }
}

void Perturbation::ToPoint(std::span<const float> mean, double sigma, Values candidate) const {
  const auto convert = [&](auto values) {
    if (space_.plain()) {
      // The search keeps such a point as floats, and must keep the very one that was scored.
      const double unit = space_.unit();
      for (auto& value : values) value = Narrowed(unit * value);
      return;
    }
    if (sigma > 0 && space_.has_integers()) {
      space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
        const double stretch = axis.range().integer ? LeastSigma(axis, mean[i]) / sigma : 0;
        if (stretch > 1)
          values[i] = Narrowed(mean[i] + stretch * (static_cast<double>(values[i]) - mean[i]));
      });
    }
    space_.Decode([=](std::size_t i) -> double { return values[i]; }, values);
  };
  std::visit(convert, candidate);
}

void Perturbation::RaiseIntegerSigmas(std::span<const float> mean, std::span<float> sigmas) const {
  if (!space_.has_integers()) return;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    if (axis.range().integer) sigmas[i] = std::max(sigmas[i], Narrowed(LeastSigma(axis, mean[i])));
  });
}

void Perturbation::Factor(std::span<const float> mean, Ticket ticket,
                          std::span<float> factors) const {
  if (!low_rank_) throw std::logic_error("dense noise has no factors");
  low_rank_->Factor(NoiseOf(ticket.generation, DrawOf(ticket.member)), mean,
                    static_cast<float>(SignOf(ticket.member) * SigmaAt(ticket.generation)),
                    factors);
}

void Perturbation::AddWeighted(std::int64_t generation, std::size_t begin,
                               std::span<const float> weights, std::span<float> sum) const {
  if (low_rank_) return low_rank_->AddWeighted(NoiseOf(generation, 0), begin, weights, sum);
  AddWeightedNoise(NoiseOf(generation, 0), begin, weights, sum);
}

void Perturbation::SampleDraw(std::span<const float> mean, std::span<const float> sigmas,
                              Ticket first, double sigma,
                              std::span<const Values> candidates) const {
  const Stream noise = NoiseOf(first.generation, DrawOf(first.member));
  const auto scale = static_cast<float>(SignOf(first.member) * sigma);
  if (low_rank_) {
    for (std::size_t i = 0; i < candidates.size(); ++i)
      low_rank_->Perturb(noise, mean, i == 0 ? scale : -scale, candidates[i]);
    return;
  }
  const auto perturb = [&](std::size_t begin, std::size_t size, float* plus, float* minus) {
    if (!sigmas.empty()) {
      return PerturbEach(noise, begin, mean.subspan(begin, size), &sigmas[begin],
                         static_cast<float>(SignOf(first.member)), plus,
                         candidates.size() == 1 ? nullptr : minus);
    }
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
