#include "core/src/guides/noisy/noisy.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "core/src/guides/noisy/answer.h"
#include "core/src/guides/noisy/disagreement.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

// Mann and Kendall's statistic, from -1 for a falling series to 1 for a rising one. It is NaN for a
// single value.
double TrendOf(std::span<const double> series) {
  double sum = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      sum += series[i] > series[j] ? 1 : series[i] < series[j] ? -1 : 0;
  }
  const auto count = static_cast<double>(series.size());
  return sum / (count * (count - 1) / 2);
}

// From -1 to 1. Ties share their mean rank.
std::vector<double> SignedRanks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, end] = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - end)) /
                    static_cast<double>(values.size()));
  }
  return ranks;
}

// Of values whose mean is 0. It is 0 if either side is flat.
double Correlation(std::span<const double> x, std::span<const double> y) {
  const auto product = [](std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  return product(x, y) / std::sqrt(std::max(product(x, x) * product(y, y), 1e-30));
}

// Generations whose trend is compared. More axes make progress slower.
std::size_t WindowFor(std::size_t dimension) {
  return static_cast<std::size_t>(10 + 3 * std::sqrt(static_cast<double>(dimension)));
}

// A row and a ticket for each member that has a result. Its copies lie `members` apart, and it
// fails if most of them do.
Outcomes AverageCopies(const Guide::Turn& turn, std::int64_t members,
                       std::vector<Scored>& tickets) {
  std::vector<std::vector<Trial>> sound(members);
  std::vector<std::size_t> told(members);
  for (std::size_t row = 0; row < turn.tickets.size(); ++row) {
    const std::int64_t member = turn.tickets[row].ticket.member % members;
    ++told[member];
    if (!turn.outcomes.failed(row)) sound[member].push_back(Trial::Of(turn.outcomes.outputs(row)));
  }
  Outcomes averages(turn.ranking.columns());
  for (std::int64_t member = 0; member < members; ++member) {
    if (told[member] == 0) continue;
    tickets.emplace_back().ticket = {turn.generation, member};
    averages.Resize(tickets.size());
    if (2 * sound[member].size() >= told[member])
      averages.SetToMean(tickets.size() - 1, std::move(sound[member]));
  }
  return averages;
}

constexpr std::int64_t kFewestForAnError = 20;

class NoisyGuide final : public Guide {
 public:
  NoisyGuide(const pb::Config& config, const Space& space, Steerable& strategy)
      : config_(config),
        space_(space),
        strategy_(strategy),
        wanted_(config.population()),
        window_(WindowFor(space.searched().size())),
        answer_(space, strategy, !config.constraint().empty()),
        disagreement_(space, strategy) {}

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    for (const Values& candidate : candidates) {
      if (estimate_ > 0) {
        DecodeMean(*this, space_, 0, candidate);
      } else {
        strategy_.Sample({first.generation, first.member++ % members()}, {&candidate, 1});
      }
    }
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return answer_.coordinates(); }
  std::size_t population() const override {
    return estimate_ > 0 ? estimate_ : members() * copies_;
  }
  double sigma() const override { return strategy_.SigmaAt(0); }

  Ending Advance(const Turn& turn) override;
  void Plan(const Report& report, std::int64_t issued) override;
  Outlook outlook() const override {
    return {estimate_ > 0 ? 0 : kSmallestEstimate * config_.repeats(), estimate_ > 0};
  }
  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint) override;

 private:
  std::int64_t members() const { return static_cast<std::int64_t>(strategy_.population()); }
  // Takes a turn with one row for each of the strategy's members.
  Ending Learn(const Turn& turn);
  void StayAboveNoise(double trend, double contrast);
  void JudgeProgress(double trend);
  bool HasStrayed(const Ranking& ranking) const;
  // These count candidates, each with all its repeats.
  std::int64_t EstimateSize(std::int64_t spent) const;
  bool EstimateIsDue(const Report& report, std::int64_t spent, std::int64_t left) const;

  const pb::Config& config_;
  const Space& space_;
  Steerable& strategy_;
  std::int64_t wanted_;             // The population that the noise calls for.
  std::int64_t wanted_copies_ = 1;  // The evaluations of each member that it calls for.
  std::int64_t copies_ = 1;         // In this generation.
  std::size_t window_;
  std::vector<double> medians_;  // Of the merits of the latest generations.
  std::int64_t unjudged_ = 0;    // Generations since the population was last reconsidered.
  NoisyAnswer answer_;
  Disagreement disagreement_;
  double credit_ = 0;  // The logarithm of how much wider than needed the search has lately been.
  std::int64_t estimate_ = 0;        // The size of this generation, if it is an estimate.
  std::int64_t since_estimate_ = 0;  // The candidates since the last one.
};

Ending NoisyGuide::Advance(const Turn& turn) {
  if (estimate_ > 0) {
    since_estimate_ = 0;
    strategy_.Redraw(strategy_.population(), turn.generation + 1);
    return {};
  }
  since_estimate_ += members() * copies_;
  if (copies_ == 1) return Learn(turn);
  std::vector<Scored> tickets;
  const Outcomes averages = AverageCopies(turn, members(), tickets);
  return Learn({turn.generation, tickets, averages, turn.ranking, turn.teach});
}

Ending NoisyGuide::Learn(const Turn& turn) {
  std::vector<double> lengths;
  std::vector<NoisyAnswer::Member> studied;
  for (std::size_t row = 0; row < turn.tickets.size(); ++row) {
    if (turn.outcomes.failed(row)) continue;
    const std::int64_t member = turn.tickets[row].ticket.member;
    lengths.push_back(strategy_.SquaredLengthOf(member));
    studied.push_back({space_.PlacesAt(strategy_.CoordinatesOf(member)), 0, 0,
                       turn.ranking.requirements().Violation(turn.outcomes.outputs(row)) == 0});
  }
  const Ending ending = turn.teach(turn.outcomes, turn.tickets);
  std::vector<double> merits;
  for (std::size_t row = 0; row < turn.tickets.size(); ++row) {
    if (!turn.outcomes.failed(row)) merits.push_back(turn.tickets[row].fitness);
  }
  if (merits.empty()) {
    answer_.Forget();
    return ending;
  }
  const std::vector<double> ranks = SignedRanks(merits);
  for (std::size_t i = 0; i < studied.size(); ++i) {
    studied[i].merit = merits[i];
    studied[i].rank = ranks[i];
  }
  disagreement_.Add(studied);
  if (medians_.size() == window_) medians_.erase(medians_.begin());
  medians_.push_back(Median(merits));
  const double trend = TrendOf(medians_);
  StayAboveNoise(trend, -Correlation(SignedRanks(lengths), ranks));
  if (++unjudged_ >= std::ssize(medians_) && medians_.size() == window_) JudgeProgress(trend);

  // While the search makes progress, its latest mean is the best guess. Otherwise the mean wanders
  // about the optimum, and an average comes closer.
  constexpr double kProgress = 0.5;
  if (medians_.size() < window_ || trend > kProgress) answer_.Forget();
  answer_.Add(studied, static_cast<double>(members() * copies_));
  if (HasStrayed(turn.ranking)) strategy_.MoveTo(answer_.coordinates(), turn.generation + 1);
  return ending;
}

// While its penalties are still small, a search may settle where no slope leads back to the
// feasible points. Between two bounds, however, feasible points may simply be rare.
bool NoisyGuide::HasStrayed(const Ranking& ranking) const {
  const auto is_band = [](const Limit& limit) { return std::isfinite(limit.width); };
  return answer_.barren() > 0 && answer_.barren() % static_cast<std::int64_t>(window_) == 0 &&
         std::ranges::none_of(ranking.requirements().limits(), is_band);
}

// If members far from the mean score no worse than near ones, the search has become too narrow to
// see the optimum through the noise.
void NoisyGuide::StayAboveNoise(double trend, double contrast) {
  constexpr std::size_t kFewestForATrend = 8;
  constexpr double kProgress = 0.6;
  if (medians_.size() < kFewestForATrend || trend >= kProgress) return;
  constexpr double kWanted = 0.45;
  constexpr double kRate = 0.6;
  constexpr double kMostCredit = 0.3;
  credit_ = std::min(credit_ + kRate * (contrast - kWanted), kMostCredit);
  // A sigma that only follows the start's size may be far too small for the noise.
  constexpr std::int64_t kMostGrowth = 32;
  const std::int64_t growth =
      SamplingOf(config_).relative
          ? std::min(wanted_ * wanted_copies_ / config_.population(), kMostGrowth)
          : 1;
  if (credit_ < 0) strategy_.Widen(Exp(-std::exchange(credit_, 0)), static_cast<double>(growth));
}

void NoisyGuide::JudgeProgress(double trend) {
  constexpr double kHidden = 0.4;
  constexpr double kPlain = 0.8;
  unjudged_ = 0;
  const std::int64_t least = config_.population();
  const std::int64_t most = SamplingOf(config_).max_population;
  if (trend > kPlain) wanted_ = std::max(wanted_ * 2 / 3, least);
  if (trend < kHidden) {
    const std::int64_t evaluations = std::min(2 * wanted_ * wanted_copies_, most);
    // The more results an average has, the more nearly its rank follows the expected value.
    if (disagreement_.Found()) {
      wanted_copies_ = std::min(4 * wanted_copies_, evaluations / least);
      answer_.Forget();
    }
    wanted_ = evaluations / wanted_copies_;
  }
  disagreement_.Forget();
}

std::int64_t NoisyGuide::EstimateSize(std::int64_t spent) const {
  return std::clamp(spent / 20, std::clamp(spent / 5, kSmallestEstimate, kFewestForAnError),
                    kLargestEstimate);
}

bool NoisyGuide::EstimateIsDue(const Report& report, std::int64_t spent, std::int64_t left) const {
  const pb::StopConfig& stop = config_.stop();
  const StopReason reason = report.stop_reason;
  if (report.generation == 0 || left < kSmallestEstimate || reason == StopReason::kFailed ||
      (stop.has_generations() && report.generation >= stop.generations()))
    return false;
  if (since_estimate_ == 0 && reason != StopReason::kNone) return false;
  if (stop.has_generations() && report.generation + 1 == stop.generations()) return true;
  if (since_estimate_ == 0) return false;
  if (reason != StopReason::kNone) return true;
  if (stop.has_evaluations() && left < EstimateSize(spent + left) + config_.population())
    return true;
  // Only an estimate can show that a target is reached.
  return stop.has_target() &&
         since_estimate_ >= 5 * std::max(EstimateSize(spent), kFewestForAnError);
}

void NoisyGuide::Plan(const Report& report, std::int64_t issued) {
  const pb::StopConfig& stop = config_.stop();
  const std::int64_t spent = issued / config_.repeats();
  const std::int64_t left = stop.has_evaluations()
                                ? (stop.evaluations() - issued) / config_.repeats()
                                : std::numeric_limits<std::int32_t>::max();
  const std::int64_t reserve = EstimateSize(stop.has_evaluations() ? spent + left : spent);
  estimate_ = 0;
  if (EstimateIsDue(report, spent, left)) {
    estimate_ = left < reserve + config_.population() ? std::min(left, kLargestEstimate)
                                                      : EstimateSize(spent);
    answer_.Refine();
    return;
  }
  // The last generation of the search takes only what the estimate leaves.
  copies_ = std::clamp<std::int64_t>((left - reserve) / config_.population(), 1, wanted_copies_);
  const std::int64_t fitting =
      std::clamp((left - reserve) / copies_, config_.population(), wanted_);
  if (fitting != members()) strategy_.Redraw(fitting, report.generation);
}

void NoisyGuide::Save(CheckpointWriter& checkpoint) const {
  pb::Record record;
  pb::NoisyRecord& own = *record.mutable_noisy();
  own.set_population(wanted_);
  own.set_wanted_copies(wanted_copies_);
  own.set_copies(copies_);
  own.set_medians(medians_.size());
  own.set_unjudged(unjudged_);
  own.set_credit(credit_);
  own.set_estimate(estimate_);
  own.set_since_estimate(since_estimate_);
  checkpoint.Write(record);
  checkpoint.WriteArray(std::span(medians_));
  answer_.Save(checkpoint);
  disagreement_.Save(checkpoint);
}

void NoisyGuide::Load(CheckpointReader& checkpoint) {
  const pb::NoisyRecord own = checkpoint.Read(pb::Record::kNoisy).noisy();
  const std::int64_t most = SamplingOf(config_).max_population;
  checkpoint.Require(own.population() >= config_.population() && own.copies() >= 1 &&
                         own.copies() <= own.wanted_copies() &&
                         own.wanted_copies() <= most / own.population() &&
                         own.copies() <= most / members() && own.medians() <= window_ &&
                         IsCount(own.unjudged()) && own.credit() >= 0 && own.estimate() >= 0 &&
                         own.estimate() <= kLargestEstimate && IsCount(own.since_estimate()),
                     "the state of `noisy`");
  wanted_ = own.population();
  wanted_copies_ = own.wanted_copies();
  copies_ = own.copies();
  unjudged_ = own.unjudged();
  credit_ = own.credit();
  estimate_ = own.estimate();
  since_estimate_ = own.since_estimate();
  medians_.resize(own.medians());
  checkpoint.ReadWithin(medians_, std::numeric_limits<double>::max());
  answer_.Load(checkpoint);
  disagreement_.Load(checkpoint);
}

}  // namespace

std::unique_ptr<Guide> MakeNoisyGuide(const pb::Config& config, const Space& space,
                                      Steerable& strategy) {
  return std::make_unique<NoisyGuide>(config, space, strategy);
}

}  // namespace saltus::internal
