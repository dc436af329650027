#include "core/src/guides/noisy/answer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace saltus::internal {
namespace {

// The share of its weight that a generation keeps at each later one.
constexpr double kAnswerMemory = 0.95;

}  // namespace

void NoisyAnswer::Parabola::Add(double u, double rank) {
  double power = 1;
  for (std::size_t k = 0; k < powers.size(); ++k, power *= u) {
    powers[k] += power;
    if (k < ranks.size()) ranks[k] += power * rank;
  }
}

void NoisyAnswer::Parabola::Fade(double factor) {
  for (double& sum : powers) sum *= factor;
  for (double& sum : ranks) sum *= factor;
}

std::optional<double> NoisyAnswer::Parabola::Top() const {
  const auto centred = [&](std::size_t j, std::size_t k) {
    return powers[j + k] - powers[j] * powers[k] / powers[0];
  };
  const auto with_rank = [&](std::size_t k) { return ranks[k] - powers[k] * ranks[0] / powers[0]; };
  const double lean = centred(1, 2) / centred(1, 1);
  const double information = centred(2, 2) - lean * centred(1, 2);
  const double curvature = (with_rank(2) - lean * with_rank(1)) / information;
  // A rank has a variance of a third, and the curvature must pass two standard errors.
  if (!(curvature * std::sqrt(3 * information) < -2)) return std::nullopt;
  const double slope = with_rank(1) / centred(1, 1) - lean * curvature;
  return std::clamp(-slope / (2 * curvature), 0.0, 2 * std::sqrt(powers[2] / powers[0]));
}

NoisyAnswer::NoisyAnswer(const Space& space, Steerable& strategy, bool constrained)
    : space_(space),
      strategy_(strategy),
      constrained_(constrained),
      places_(space.searched().size()),
      coordinates_(places_.size()),
      parabolas_(space.has_ranges() ? space.axes() : 0) {}

bool NoisyAnswer::SameJumps(std::span<const double> a, std::span<const double> b) const {
  bool same = std::ranges::equal(a.subspan(space_.axes()), b.subspan(space_.axes()));
  space_.ForEachAxis(
      [&](std::size_t i, const Axis& axis) { same &= !axis.range().integer || a[i] == b[i]; });
  return same;
}

// The mean may lie to either side of a constraint, and rounding moves it further. The centre of the
// good, feasible members that have its integers and choices lies just inside.
void NoisyAnswer::MoveAmongFeasible(std::span<const Member> members,
                                    std::vector<double>& places) const {
  const auto is_like = [&](const Member& one) {
    return one.feasible && one.rank >= 0 && SameJumps(one.places, places);
  };
  if (std::ranges::none_of(members, is_like)) {
    const Member& best = *std::ranges::max_element(
        members, {}, [](const Member& one) { return std::pair(one.feasible, one.rank); });
    places = best.places;
  }
  double count = 0;
  for (const Member& one : members) {
    if (!is_like(one)) continue;
    ++count;
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] += (one.places[i] - places[i]) / count;
  }
}

void NoisyAnswer::Add(std::span<const Member> members, double weight) {
  const std::span<const double> mean = Mean();
  std::vector<double> places = space_.PlacesAt(mean);
  const auto feasible =
      static_cast<std::size_t>(std::ranges::count(members, true, &Member::feasible));
  if (constrained_ && feasible > 0) {
    MoveAmongFeasible(members, places);
    if (std::exchange(barren_, 0) < 0 || !SameJumps(places, places_)) Forget();
  } else if (barren_ >= 0) {
    ++barren_;
    return;
  }
  // A correction near a bound might break a constraint that is near too.
  const bool all_feasible = feasible == members.size();
  if (weight_ == 0 || !all_feasible) std::ranges::fill(parabolas_, Parabola());
  weight_ = kAnswerMemory * weight_ + weight;
  coordinates_ = places;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    if (weight_ > weight) places[i] = places_[i] + weight / weight_ * (places[i] - places_[i]);
    coordinates_[i] = axis.Unfold(places[i], mean[i]);
  });
  places_ = std::move(places);
  if (!parabolas_.empty() && all_feasible) FitNearBounds(members);
}

// A search that is wider than the gap between the optimum and a bound cannot tell the optimum from
// its mirror image, so its mean settles on the bound. The members' ranks still show the gap.
void NoisyAnswer::FitNearBounds(std::span<const Member> members) {
  constexpr double kNear = 2;  // Standard deviations.
  const std::vector<double> spreads = strategy_.Spreads();
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    const double below = places_[i] - axis.low();
    const double above = axis.high() - places_[i];
    const bool near = std::min(below, above) < kNear * spreads[i] && !axis.range().integer;
    const double side = !near ? 0 : below < above ? 1 : -1;
    Parabola& parabola = parabolas_[i];
    if (parabola.side != side) parabola = {.side = side};
    if (!near) return;
    parabola.Fade(kAnswerMemory);
    const double bound = side > 0 ? axis.low() : axis.high();
    double total = 0;
    for (const Member& one : members) total += std::abs(one.places[i] - bound);
    // Far members all rank last, which no parabola describes.
    const double furthest = 2.5 * total / static_cast<double>(members.size());
    for (const Member& one : members) {
      if (const double u = std::abs(one.places[i] - bound); u <= furthest)
        parabola.Add(u, one.rank);
    }
  });
}

void NoisyAnswer::Refine() {
  if (weight_ == 0 || parabolas_.empty()) return;
  const std::vector<double> spreads = strategy_.Spreads();
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    const Parabola& parabola = parabolas_[i];
    const std::optional<double> top = parabola.side != 0 ? parabola.Top() : std::nullopt;
    if (!top) return;
    // In a narrow valley, a step along one axis alone would climb the side.
    constexpr double kMostNarrowness = 3;
    std::vector<double> step(space_.axes());
    step[i] = spreads[i];
    strategy_.Whiten(step);
    const double narrowness = std::inner_product(step.begin(), step.end(), step.begin(), 0.0);
    const double wanted = parabola.side > 0 ? axis.low() + *top : axis.high() - *top;
    const double place =
        places_[i] + std::min(kMostNarrowness / narrowness, 1.0) * (wanted - places_[i]);
    if (std::isfinite(place))
      coordinates_[i] = axis.Unfold(std::clamp(place, axis.low(), axis.high()), Mean()[i]);
  });
}

void NoisyAnswer::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(&weight_, 1));
  checkpoint.WriteArray(std::span(&barren_, 1));
  checkpoint.WriteArray(std::span(places_));
  checkpoint.WriteArray(std::span(coordinates_));
  checkpoint.WriteArray(std::span(parabolas_));
}

void NoisyAnswer::Load(CheckpointReader& checkpoint) {
  checkpoint.ReadWithin({&weight_, 1}, 1e100);
  checkpoint.ReadArray(std::span(&barren_, 1));
  checkpoint.ReadWithin(places_, 1e100);
  checkpoint.ReadWithin(coordinates_, 1e100);
  checkpoint.ReadArray(std::span(parabolas_));
  checkpoint.Require(
      weight_ >= 0 && (barren_ == -1 || IsCount(barren_)) && space_.HasChoices(coordinates_),
      "the mean");
}

}  // namespace saltus::internal
