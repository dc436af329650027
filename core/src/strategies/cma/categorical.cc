#include "core/src/strategies/cma/categorical.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

// Once the search has settled, this share of the candidates has the likeliest value of every
// choice.
constexpr double kSettledShare = 0.73;

}  // namespace

Categorical::Categorical(std::size_t count, std::size_t variables)
    : least_((1 - Power(kSettledShare, 1 / static_cast<double>(variables))) /
             static_cast<double>(count - 1)),
      probabilities_(count),
      dues_(count) {}

void Categorical::Restart(double start, const Stream& chance) {
  std::ranges::fill(probabilities_, 1 / static_cast<double>(probabilities_.size()));
  for (std::size_t value = 0; value < dues_.size(); ++value)
    dues_[value] = chance.Uniform(~Low(value));
  likeliest_ = static_cast<std::size_t>(start);
}

void Categorical::Favor(double value, double share) {
  for (double& probability : probabilities_) probability *= 1 - share;
  probabilities_[static_cast<std::size_t>(value)] += share;
  KeepMargin();
}

void Categorical::Learn(std::span<const double> weights, double rate) {
  const double kept = 1 - rate * std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& probability : probabilities_) probability *= kept;
  for (std::size_t member = 0; member < weights.size(); ++member)
    probabilities_[drawn_[member]] += rate * weights[member];
  KeepMargin();
}

void Categorical::KeepMargin() {
  double surplus = 0;
  for (const double probability : probabilities_) surplus += std::max(probability - least_, 0.0);
  const double scale = (1 - least_ * static_cast<double>(probabilities_.size())) / surplus;
  for (double& probability : probabilities_)
    probability = least_ + scale * std::max(probability - least_, 0.0);
  for (std::size_t value = 0; value < probabilities_.size(); ++value) {
    if (probabilities_[value] > probabilities_[likeliest_]) likeliest_ = value;
  }
}

void Categorical::Draw(std::size_t population, const Stream& chance, std::size_t batch) {
  std::vector<double>& dues = dues_after_draw_ = dues_;
  for (std::size_t value = 0; value < dues.size(); ++value)
    dues[value] += probabilities_[value] * static_cast<double>(population);
  drawn_.resize(population);
  for (std::size_t member = 0; member < population; ++member) {
    const auto most = std::ranges::max_element(dues);
    *most -= 1;
    drawn_[member] = static_cast<std::uint32_t>(most - dues.begin());
    std::swap(drawn_[member], drawn_[chance.Bits(Low(batch * population + member)) % (member + 1)]);
  }
}

void Categorical::Save(CheckpointWriter& checkpoint) const {
  const std::array mode = {likeliest()};
  checkpoint.WriteArray(std::span<const double>(mode));
  checkpoint.WriteArray(std::span(probabilities_));
  checkpoint.WriteArray(std::span(dues_));
}

void Categorical::Load(CheckpointReader& checkpoint) {
  std::array<double, 1> mode{};
  checkpoint.ReadWithin(mode, static_cast<double>(probabilities_.size() - 1));
  checkpoint.ReadWithin(probabilities_, 1);
  checkpoint.ReadWithin(dues_, 1e18);
  checkpoint.Require(mode[0] >= 0 && std::ranges::max(probabilities_) > least_ &&
                         std::ranges::min(probabilities_) > 0,
                     "a choice of cma_es");
  likeliest_ = static_cast<std::size_t>(mode[0]);
}

}  // namespace saltus::internal
