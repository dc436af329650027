#include "core/src/strategies/separable.h"

#include <algorithm>
#include <cmath>

#include "base/src/vector_math.h"
#include "core/src/noise/noise.h"
#include "core/src/strategies/saved_gaussian.h"
#include "core/src/strategies/shaping.h"

namespace saltus::internal {
namespace {

constexpr float kLargestSigma = 1e30F;
constexpr auto kFloor = static_cast<float>(kSmallestSigma);

void ReadSigmas(CheckpointReader& checkpoint, std::size_t size, AlignedArray<float>& sigmas) {
  checkpoint.ReadInto(sigmas, size);
  checkpoint.Require(AllWithin(sigmas.span(), kLargestSigma), "a sigma");
}

}  // namespace

Separable::Separable(const Settings& settings, const Space& space, ConstValues start, Team& team)
    : team_(team),
      perturbation_(settings.message, space),
      descent_(settings, space.searched(), start, 0, team, space.held_tensors()),
      sigmas_(space.searched().size()),
      next_sigmas_(space.searched().size()) {
  std::fill(sigmas_.begin(), sigmas_.end(), static_cast<float>(perturbation_.unscheduled_sigma()));
  perturbation_.RaiseIntegerSigmas(descent_.mean(), sigmas_.span());
  Survey();
}

double Separable::Bytes(const Settings& settings, const Layout& layout, std::size_t population) {
  return Descent::Bytes(settings, layout, 0) +
         2 * sizeof(float) * static_cast<double>(layout.size()) +
         kShapingBytes * static_cast<double>(population);
}

bool Separable::Survey() {
  double sum = 0;
  bool effective = false;
  const std::span<const float> mean = descent_.mean();
  for (std::size_t i = 0; i < mean.size(); ++i) {
    sum += sigmas_[i];
    effective |= sigmas_[i] > std::max(kFloor, std::abs(mean[i]) * 0x1p-26F);
  }
  mean_sigma_ = sum / static_cast<double>(mean.size());
  return effective;
}

bool Separable::TryStep(std::int64_t generation, std::span<const Weights> weights) {
  std::vector<float> u(weights.back().draw + 1);
  std::vector<float> v(u.size());
  for (const Weights& one : weights) {
    // Beyond this, the sums of a whole population could overflow.
    if (!(std::abs(one.u) + std::abs(one.v) < 1e28)) return false;
    u[one.draw] = static_cast<float>(-one.u);
    v[one.draw] = static_cast<float>(one.v);
  }
  const auto form = [&](std::size_t begin, std::span<float> gradient) {
    const std::span<float> next = next_sigmas_.span().subspan(begin, gradient.size());
    SumNoiseAndSquares(perturbation_.NoiseOf(generation, 0), begin, u, v, gradient, next);
    ToFactors(next);
    for (std::size_t i = 0; i < next.size(); ++i) {
      gradient[i] *= sigmas_[begin + i];
      next[i] = std::clamp(next[i] * sigmas_[begin + i], kFloor, kLargestSigma);
    }
  };
  // Sigma grows with the distance that the mean travels, so only the limit of floats binds it.
  const double draws = static_cast<double>(weights.size()) * static_cast<double>(sigmas_.size());
  if (!descent_.TryStep(draws, kLargestSigma, form)) return false;
  team_.Gather(next_sigmas_.span(), descent_.RangesOfRanks());
  std::swap(sigmas_, next_sigmas_);
  return true;
}

Ending Separable::Update(std::int64_t generation, std::span<const Scored> results) {
  const std::vector<Weights> weights = results.empty() ? std::vector<Weights>() : Weigh(results);
  const bool moved = !weights.empty() && TryStep(generation, weights);
  descent_.EndGeneration(moved);
  if (moved) perturbation_.RaiseIntegerSigmas(descent_.mean(), sigmas_.span());
  if (!moved && !weights.empty()) return {StopReason::kDiverged};
  return {Survey() ? StopReason::kNone : StopReason::kConverged};
}

void Separable::Retreat(std::span<const double> best, double factor) {
  descent_.StartAfresh(best);
  for (float& sigma : sigmas_) sigma = std::max(sigma * static_cast<float>(factor), kFloor);
  perturbation_.RaiseIntegerSigmas(descent_.mean(), sigmas_.span());
}

void Separable::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(sigmas_.span());
  descent_.Save(checkpoint);
}

std::unique_ptr<Distribution> Separable::LoadDistribution(const pb::Config& config,
                                                          const Space& space,
                                                          CheckpointReader& checkpoint) {
  AlignedArray<float> sigmas;
  ReadSigmas(checkpoint, space.searched().size(), sigmas);
  return std::make_unique<SavedGaussian>(config, space, std::move(sigmas), checkpoint);
}

void Separable::Load(CheckpointReader& checkpoint, std::int64_t generation) {
  ReadSigmas(checkpoint, sigmas_.size(), sigmas_);
  descent_.Load(checkpoint, generation);
  Survey();
}

}  // namespace saltus::internal
