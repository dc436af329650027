#include "core/src/strategies/shaping.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace saltus::internal {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Centres fitness / 2^exponent and returns the exponent, chosen so that nothing overflows.
int CenterScaled(std::span<const double> fitness, std::span<double> weights) {
  double worst = kInfinity;
  double largest = 0;
  for (const double value : fitness) {
    worst = std::fmin(worst, value);
    largest = std::fmax(largest, std::abs(value));
  }
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  // Measuring from the worst makes a flat generation exactly zero.
  const double origin = std::ldexp(worst, -exponent);
  double sum = 0;
  for (std::size_t i = 0; i < fitness.size(); ++i) {
    weights[i] = std::isnan(fitness[i]) ? 0 : std::ldexp(fitness[i], -exponent) - origin;
    sum += weights[i];
  }
  for (double& weight : weights) weight -= sum / static_cast<double>(weights.size());
  return exponent;
}

}  // namespace

void CenterRanks(std::span<const double> fitness, std::span<double> weights) {
  std::vector<std::pair<double, std::size_t>> order(fitness.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    order[i] = {std::isnan(fitness[i]) ? -kInfinity : fitness[i], i};
  }
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  const auto top = static_cast<double>(std::max<std::size_t>(order.size() - 1, 1));
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && order[end].first == order[first].first) ++end;
    const double from_middle = static_cast<double>(first + end) - static_cast<double>(order.size());
    for (std::size_t i = first; i < end; ++i) weights[order[i].second] = from_middle / (2 * top);
  }
}

void CenterValues(std::span<const double> fitness, std::span<double> weights) {
  const int exponent = CenterScaled(fitness, weights);
  for (double& weight : weights) weight = std::ldexp(weight, exponent);
}

void ZScores(std::span<const double> fitness, std::span<double> weights) {
  CenterScaled(fitness, weights);
  double squares = 0;
  for (const double weight : weights) squares += weight * weight;
  if (squares == 0) return;
  const double deviation = std::sqrt(squares / static_cast<double>(weights.size()));
  for (double& weight : weights) weight /= deviation;
}

}  // namespace saltus::internal
