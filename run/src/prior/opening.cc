#include "run/src/prior/opening.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "run/src/prior/experience.h"

namespace saltus::internal {

Opening::Opening(const Launch& launch, Search& search)
    : launch_(launch),
      search_(search),
      scores_start_(InDouble(search.best())),
      prior_(LoadPrior(launch, search.space())),
      has_prior_(!prior_.known.empty() || !prior_.queued.empty()) {
  for (const std::string& notice : prior_.notices) launch.Notify(notice);
  if (!has_work()) return;
  start_.resize(search.space().layout().size());
  CopyValues(search.best(), std::span(start_));
  const auto queued = static_cast<std::int64_t>(prior_.queued.size() / start_.size());
  if (queued == 0 || search.ledger().Affords((queued + 1) * launch.config().repeats())) return;
  launch.settings.Reject(
      "stop.evaluations", std::to_string(launch.config().stop().evaluations()),
      fmt::format("must leave room for the start and one generation, after the {} points of the "
                  "prior that have no result",
                  queued));
}

bool Opening::AffordsOneMore() const {
  return search_.ledger().Affords(2 * launch_.config().repeats());
}

Quality Opening::QualityOf(const Trial& trial) const {
  return search_.ranking().requirements().QualityOf(trial);
}

void Opening::Rank(std::vector<Prior::Known>& points) const {
  std::vector<std::pair<Quality, std::size_t>> order;
  order.reserve(points.size());
  for (const Prior::Known& one : points) order.emplace_back(QualityOf(one.trial), order.size());
  const Requirements& requirements = search_.ranking().requirements();
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    return requirements.Better(a.first, b.first) ||
           (!requirements.Better(b.first, a.first) && a.second < b.second);
  });
  std::vector<Prior::Known> ranked;
  ranked.reserve(points.size());
  for (const auto& place : order) ranked.push_back(std::move(points[place.second]));
  points = std::move(ranked);
}

bool Opening::Evaluate(std::span<const double> points, std::size_t first_member, Score score) {
  const Candidates given(launch_.config(), search_.space(), points, first_member);
  const Outcomes* const outcomes = score(given);
  if (outcomes == nullptr) return false;
  search_.TellGiven(given, *outcomes);
  for (std::size_t row = 0; has_prior_ && row < given.size(); ++row) {
    const std::span<const double> point = points.subspan(row * start_.size(), start_.size());
    last_ = outcomes->trial(row);
    if (!outcomes->failed(row)) own_.push_back({{point.begin(), point.end()}, last_});
  }
  next_member_ += given.size();
  return true;
}

bool Opening::Contradicts(const Trial& probe, std::size_t neighbours, double leeway) const {
  for (std::size_t i = 0; i < search_.output_names().size(); ++i) {
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (const Prior::Known& one : std::span(prior_.known).first(neighbours)) {
      lowest = std::fmin(lowest, one.trial.output(i));
      highest = std::fmax(highest, one.trial.output(i));
    }
    const double claimed = prior_.known[0].trial.output(i);
    if (!(std::abs(probe.output(i) - claimed) <= leeway * (highest - lowest))) return true;
  }
  return false;
}

// A change may touch only one part of a front or an archive, so they are checked in several places.
std::vector<std::size_t> Opening::Witnesses() const {
  const std::vector<Prior::Known>& known = prior_.known;
  std::vector<std::size_t> ranks = {0};
  if (!Collects(launch_.config())) return ranks;
  const auto add = [&](std::size_t rank) {
    if (std::ranges::count(ranks, rank) == 0) ranks.push_back(rank);
  };
  const std::vector<double> signs = ObjectiveSigns(launch_.config());
  for (std::size_t i = 1; i < signs.size(); ++i) {
    const auto standing = [&](const Prior::Known& one) {
      return std::pair(QualityOf(one.trial).violation, -signs[i] * one.trial.output(i));
    };
    add(std::ranges::min_element(known, {}, standing) - known.begin());
  }
  for (const std::size_t quarter : {2, 1, 3}) add(known.size() * quarter / 4);
  return ranks;
}

void Opening::Recheck(std::size_t rank, const Trial& measured) {
  constexpr double kRounding = 1e-4;
  const Trial& claimed = prior_.known[rank].trial;
  const double usual_gap =
      std::abs(prior_.known[prior_.known.size() / 2].trial.fitness - prior_.known[0].trial.fitness);
  for (std::size_t i = 0; i < search_.output_names().size(); ++i) {
    const double error = std::abs(measured.output(i) - claimed.output(i));
    if (std::isnan(claimed.output(i)) || error <= kRounding * std::abs(claimed.output(i))) continue;
    // A failure may not happen again.
    const bool small =
        std::isnan(measured.fitness) || std::abs(measured.fitness - claimed.fitness) <= usual_gap;
    trust_ = small ? Trust::kOnlyPlaces : Trust::kNone;
    return launch_.Notify(
        fmt::format("at {}, {} is {:.6g} now but {:.6g} in the prior, so {}",
                    rank == 0 ? "the prior's best point" : "one of the prior's points",
                    Quoted(search_.output_names()[i]), measured.output(i), claimed.output(i),
                    small ? "the prior's points guide the search, but cannot be the best"
                          : "the prior's results are not used"));
  }
}

bool Opening::CheckPrior(Score score) {
  constexpr std::size_t kFewestToProbe = 4;
  const std::vector<Prior::Known>& known = prior_.known;
  const pb::Config& config = launch_.config();
  const Quality claimed = QualityOf(known[0].trial);
  // A point that would end the run is never taken on trust, and nor are points that fill its
  // answer.
  bool doubtful = Collects(config) ||
                  (config.stop().has_target() &&
                   !search_.ranking().requirements().Better({config.stop().target()}, claimed));
  const std::size_t neighbours =
      std::min(std::max<std::size_t>(EliteSize(search_.space(), known.size()), 4), known.size());
  // The centre is often better than the best point. If it is not, the best point's claim matters,
  // and a point right beside it tests that more sharply.
  for (const auto& [share, leeway] : {std::pair(1.0, 2.0), {0.01, 0.1}}) {
    if (doubtful || known.size() < kFewestToProbe || !AffordsOneMore()) break;
    const std::vector<double> probe =
        CentreOf(search_.space(), std::span(known).first(neighbours / 2), share);
    if (std::ranges::count(known, probe, &Prior::Known::point) > 0) break;
    if (!Evaluate(probe, next_member_, score)) return false;
    doubtful = Contradicts(last_, neighbours, leeway);
    if (search_.ranking().requirements().Better(QualityOf(last_), claimed)) break;
  }
  if (!doubtful) return true;
  if (!AffordsOneMore()) trust_ = Trust::kOnlyPlaces;
  for (const std::size_t rank : Witnesses()) {
    if (trust_ != Trust::kWhole || !AffordsOneMore()) break;
    if (!Evaluate(known[rank].point, next_member_, score)) return false;
    Recheck(rank, last_);
  }
  return true;
}

bool Opening::Play(Score score) {
  if (!prior_.queued.empty() && !Evaluate(prior_.queued, next_member_, score)) return false;
  std::size_t count = own_.size();
  std::vector<Prior::Known>& known = prior_.known;
  Rank(known);
  // Under noise the best result is a lucky draw, which no check could confirm.
  if (search_.noisy()) trust_ = Trust::kOnlyPlaces;
  if (!known.empty() && !search_.noisy() && !CheckPrior(score)) return false;
  if (trust_ == Trust::kNone) known.clear();
  count += known.size();
  const auto is_start = [&](const Prior::Known& one) { return one.point == start_; };
  const bool trusted = trust_ == Trust::kWhole && !known.empty();
  if (trusted) {
    // A surrogate keeps the latest points, so the best come last.
    for (std::size_t i = known.size(); i-- > 0;) search_.Remember(known[i].point, known[i].trial);
    search_.Offer(known[0].point, known[0].trial);
    search_.ledger().Spend(0);
  }
  const bool start_is_known =
      (trusted && std::ranges::any_of(known, is_start)) || std::ranges::any_of(own_, is_start);
  const bool done = search_.report().stop_reason == StopReason::kTarget;
  if (scores_start_ && !start_is_known && !done && !Evaluate(start_, 0, score)) return false;
  if (!has_prior_) return true;

  // Without its constraints' outputs, the prior would rank below every point of this run.
  if (known.empty() || std::isfinite(QualityOf(known[0].trial).violation))
    known.insert(known.end(), own_.begin(), own_.end());
  Rank(known);
  if (!known.empty()) search_.StartFrom(ExperienceOf(search_.space(), known, count));
  return true;
}

}  // namespace saltus::internal
