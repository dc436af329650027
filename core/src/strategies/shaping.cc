#include "core/src/strategies/shaping.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

// Centres fitness / 2^exponent and returns the exponent, chosen so that nothing overflows.
int CenterScaled(std::span<const double> fitness, std::span<double> weights) {
  double worst = std::numeric_limits<double>::infinity();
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

double FailureAsLowest(double fitness) {
  return std::isnan(fitness) ? -std::numeric_limits<double>::infinity() : fitness;
}

// Gives the members that tie for the places [first, end), counted from the worst, weigh(first,
// end).
template <class Weigh>
void WeighRanks(std::span<const double> fitness, std::span<double> weights, Weigh weigh) {
  // Counting has no branch to mispredict, so for few members it beats sorting.
  constexpr std::size_t kFew = 16;
  if (fitness.size() <= kFew) {
    std::array<double, kFew> values{};
    std::ranges::transform(fitness, values.begin(), FailureAsLowest);
    for (std::size_t i = 0; i < fitness.size(); ++i) {
      std::size_t below = 0;
      std::size_t up_to = 0;
      for (std::size_t other = 0; other < fitness.size(); ++other) {
        below += values[other] < values[i] ? 1 : 0;
        up_to += values[other] <= values[i] ? 1 : 0;
      }
      weights[i] = weigh(below, up_to);
    }
    return;
  }
  std::vector<std::pair<double, std::size_t>> order(fitness.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = {FailureAsLowest(fitness[i]), i};
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && order[end].first == order[first].first) ++end;
    const double weight = weigh(first, end);
    for (std::size_t i = first; i < end; ++i) weights[order[i].second] = weight;
  }
}

}  // namespace

void CenterRanks(std::span<const double> fitness, std::span<double> weights) {
  const auto top = static_cast<double>(std::max<std::size_t>(fitness.size() - 1, 1));
  WeighRanks(fitness, weights, [&](std::size_t first, std::size_t end) {
    return (static_cast<double>(first + end) - static_cast<double>(fitness.size())) / (2 * top);
  });
}

void RankUtilities(std::span<const double> fitness, std::span<double> weights) {
  const auto count = static_cast<double>(fitness.size());
  std::vector<double> below = {0};  // The sum over the worst so many.
  for (std::size_t k = fitness.size(); k > 0; --k) {
    const double ratio = (count / 2 + 1) / static_cast<double>(k);
    below.push_back(below.back() + (ratio > 1 ? Log(ratio) : 0));
  }
  WeighRanks(fitness, weights, [&](std::size_t first, std::size_t end) {
    return (below[end] - below[first]) / below.back() / static_cast<double>(end - first) -
           1 / count;
  });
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

std::vector<double> FailuresAsWorst(std::span<const Scored> results) {
  double worst = std::numeric_limits<double>::infinity();
  for (const Scored& result : results) worst = std::fmin(worst, result.fitness);
  std::vector<double> values;
  for (const Scored& result : results) values.push_back(std::fmax(worst, result.fitness));
  return values;
}

std::vector<Pair> WholePairs(std::span<const Scored> results, std::span<const double> values) {
  std::vector<Pair> pairs;
  for (std::size_t i = 1; i < results.size(); ++i) {
    const std::int64_t draw = results[i].ticket.member / 2;
    if (results[i - 1].ticket.member / 2 == draw) pairs.push_back({draw, values[i - 1], values[i]});
  }
  return pairs;
}

}  // namespace saltus::internal
