#include "core/src/engine/search.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/src/errors.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/engine/start.h"
#include "proto/src/complete.h"

namespace saltus::internal {
namespace {

// Where points are kept in double: the best point, and the start with its coordinates.
constexpr double kDoubleBytesPerValue = 3 * sizeof(double);

Layout Fitting(const Settings& settings, Layout layout, const Bounds& bounds) {
  const bool bounded = !bounds.lower.empty() || !bounds.upper.empty();
  const double more = bounded && !KeepsDoubles(settings.message) ? kDoubleBytesPerValue : 0;
  Search::RequireFits(settings, layout, more * static_cast<double>(layout.size()));
  return layout;
}

}  // namespace

Search::Search(Settings settings, Layout layout, ConstValues start, const SearchOptions& options)
    : settings_(std::move(settings)),
      space_(settings_, Fitting(settings_, std::move(layout), options.bounds), options.bounds),
      data_checksum_(options.data_checksum),
      max_staleness_(SamplingOf(config()).max_staleness),
      output_names_(OutputNames(config())),
      ranking_(config(), space_.searched().size(), space_.has_jumps()),
      noisy_(SamplingOf(config()).noisy),
      started_in_double_(InDouble(start)),
      retreats_(config().revision() >= 2 && !JudgedOnTests(config()) && max_staleness_ == 0 &&
                (options.seeks_best_point || RulesOf(config()).self_adapting)),
      watched_(options.watched),
      results_(config().population(), max_staleness_, columns()),
      told_(columns()),
      best_(space_.layout().size(), KeepsDoubles(config(), space_)),
      ledger_(config(), config().population() * config().repeats(), *options.team) {
  std::optional<Start> first;
  if (!options.will_load) {
    const bool scores_start = options.seeks_best_point && InDouble(best());
    RequireOneGenerationFits(settings_, FewestForOneGeneration(config()) * config().repeats(),
                             scores_start ? config().repeats() : 0);
    first.emplace(settings_, space_, start, options.start_is_final);
  }
  strategy_ = KindOf(config()).make(settings_, space_, first ? first->coordinates() : ConstValues(),
                                    *options.team);
  collection_ = Collection::Make(config(), space_, started_in_double_);
  explorer_ = dynamic_cast<Explorer*>(strategy_.get());
  if (explorer_ != nullptr) explorer_->set_elites(collection_.get());
  guide_ = MakeGuide(config(), space_, *strategy_);
  distribution_ = guide_ ? static_cast<Distribution*>(guide_.get()) : strategy_.get();
  if (first) CopyValues(first->point(), best_.writable());
  Plan();
  identity_ = Identity(config(), space_.layout(), best(), space_.bounds());
  RequireSameStart(*options.team, identity_);
  ledger_.report().sigma = sigma();
  DescribeCollection();
  ledger_.StartClock();
}

double Search::RequireFits(const Settings& settings, const Layout& layout, double other_bytes) {
  constexpr double kBytesPerResult = 6 * sizeof(double) + sizeof(Scored);
  const pb::Config& config = settings.message;
  const auto population = static_cast<std::int64_t>(KindOf(config).largest_population(config));
  // The coordinates of the start, or of a retreat, and the frozen values.
  const bool encodes = SamplingOf(config).relative || FreezesAny(config.optimizer());
  const double bytes =
      other_bytes + KindOf(config).bytes(settings, layout, population) +
      GuideBytes(config, layout.size(), population) + Collection::Bytes(config, layout.size()) +
      static_cast<double>(encodes ? sizeof(double) * layout.size() : 0) +
      (KeepsDoubles(config) ? kDoubleBytesPerValue : sizeof(float)) *
          static_cast<double>(layout.size()) +
      kBytesPerResult * static_cast<double>(population * (1 + SamplingOf(config).max_staleness));
  RequireMemory(
      bytes, fmt::format("a search of dimension {} with population {}", layout.size(), population),
      KindOf(config).how_to_shrink(config));
  return bytes;
}

void Search::Sample(Ticket ticket, Values candidate) const {
  RequireIssued(ticket);
  if (ticket.generation < generation() - max_staleness_) {
    Refuse("ticket {{generation {}, member {}}} is too old to sample: this is generation {}",
           ticket.generation, ticket.member, generation());
  }
  space_.layout().RequireSize(SizeOf(candidate));
  distribution_->Sample(ticket, {&candidate, 1});
}

bool Search::Ready() const {
  const std::lock_guard lock(results_mutex_);
  return static_cast<std::int64_t>(results_.waiting()) >=
         Quorum(config(), static_cast<std::int64_t>(population()));
}

std::int64_t Search::FailedEvaluations(std::size_t members, std::int64_t sound_repeats) const {
  const auto count = static_cast<std::int64_t>(members);
  return config().revision() < 2 ? count : count * config().repeats() - sound_repeats;
}

void Search::Count(const Ranking::Summary& summary) {
  Report& report = ledger_.report();
  report.evaluations += std::ssize(merits_) * config().repeats();
  report.failures += FailedEvaluations(summary.failures, std::exchange(sound_repeats_, 0));
  report.fitness_mean = summary.mean;
  report.fitness_best = summary.best ? told_.fitness(*summary.best) : kNoValue;
  report.sigma = sigma();
  if (!summary.best || noisy_) return;
  const std::span<const double> outputs = told_.outputs(*summary.best);
  const Quality quality = ranking_.requirements().QualityOf(outputs);
  if (!ranking_.requirements().Better(quality, best_quality())) return;
  const Ticket ticket = merits_[*summary.best].ticket;
  KeepAsBest(quality, Trial::Of(outputs));
  if (!extras_.empty()) best_trial_.extras = extras_[ticket.member];
  if (adopted_.empty()) return Sample(ticket, best_.writable());
  const auto& [issued, draft] = adopted_[ticket.member];
  Candidates(config(), space_, *draft, issued).Sample(0, best_.writable());
}

void Search::Adopt(std::size_t member, Ticket ticket, std::shared_ptr<const Draft> draft) {
  streamer().Adopt({generation(), static_cast<std::int64_t>(member)}, ticket, *draft);
  adopted_.resize(population());
  adopted_[member] = {ticket, std::move(draft)};
}

void Search::KeepAsBest(Quality quality, Trial trial) {
  ledger_.report().best_ever = quality.fitness;
  ledger_.report().violation = quality.violation;
  best_trial_ = std::move(trial);
  start_is_best_ = best_is_told_ = false;
}

Trial Search::best_trial() const {
  const std::lock_guard lock(results_mutex_);
  Trial trial = best_trial_;
  trial.fitness = report().best_ever;
  return trial;
}

void Search::StartFrom(const Experience& experience) {
  strategy_->StartFrom(experience);
  Plan();
  ledger_.report().sigma = sigma();
}

void Search::RetreatIfLost(const Ranking::Summary& summary, const Outcomes& outcomes) {
  const Report& now = report();
  // A start that was never scored is the best guess at a point that works.
  const bool has_refuge = !std::isnan(now.best_ever) || !KeepsDoubles(config(), space_);
  const Requirements& requirements = ranking_.requirements();
  const bool lost = summary.best ? summary.flat && !noisy_ &&
                                       requirements.Better(
                                           best_quality(),
                                           requirements.QualityOf(outcomes.outputs(*summary.best)))
                                 : outcomes.size() > 0 && has_refuge;
  if (!lost) {
    if (summary.failures == 0) strategy_->Recover();
    return;
  }
  constexpr std::int64_t kMostHalvings = 4;
  const std::int64_t streak = ledger_.streaks().failed + ledger_.streaks().flat;
  strategy_->Retreat(space_.Encode(best()),
                     std::ldexp(1.0, -static_cast<int>(std::min(streak, kMostHalvings))));
}

Ending Search::Teach(const Ranking::Summary& summary, const Outcomes& outcomes,
                     std::span<Scored> merits) {
  Streaks& streaks = ledger_.streaks();
  if (summary.best) {
    streaks = {.flat = summary.flat ? streaks.flat + 1 : 0};
  } else if (!merits.empty()) {
    streaks = {.failed = streaks.failed + 1};
  }
  if (retreats_) RetreatIfLost(summary, outcomes);
  if (!summary.best || merits.size() < 2) merits = {};
  const Ending ending = strategy_->Update(generation(), merits);
  if (ranking_.constrained()) ranking_.lagrangian().Adapt();
  if (strategy_->restarts() != report().restarts) {
    // While a named output has never come, its name is probably wrong, and no restart helps.
    if (!DeclaresOutputs(config()) || !std::isnan(report().best_ever)) streaks = {};
    ranking_.lagrangian().Forget();
  }
  MoveToToldBest();
  return ending;
}

bool Search::MoveToToldBest() {
  if (!std::exchange(moves_to_best_, false) || !best_is_told_) return false;
  strategy_->MoveTo(space_.Encode(best()), generation() + 1);
  return true;
}

Ending Search::FollowStrategy() {
  Report& now = ledger_.report();
  auto figures =
      std::tie(now.evaluations, now.failures, now.out_of_range, now.fitness_mean, now.fitness_best);
  const std::tuple<std::int64_t, std::int64_t, std::int64_t, double, double> before = figures;
  const Streaks streaks_before = ledger_.streaks();
  const Ranking::Summary summary = ranking_.Rank(told_, merits_);
  Count(summary);
  if (explorer_ != nullptr) Explore();
  try {
    return Teach(summary, told_, merits_);
  } catch (...) {  // From a user's rule. The results still wait, so they must not count yet.
    figures = before;
    ledger_.streaks() = streaks_before;
    throw;
  }
}

const Report& Search::Update() {
  if (!Ready()) {
    Refuse(
        "Update needs {} results for generation {}, but has {}; tell the others, or set a lower "
        "quorum",
        Quorum(config(), static_cast<std::int64_t>(population())), generation(),
        results_.waiting());
  }
  results_.Collect(merits_, told_);
  const Ending ending = guide_ ? FollowGuide() : FollowStrategy();
  extras_.clear();
  adopted_.clear();
  results_.Advance(population());
  fingerprints_.erase(generation() - max_staleness_);
  ledger_.EndGeneration(ending, distribution_->MeanAt(generation() + 1),
                        static_cast<std::int64_t>(population()) * config().repeats());
  ledger_.report().restarts = strategy_->restarts();
  DescribeCollection();
  Plan();
  VLOG(1) << "generation " << generation() << " done: fitness mean " << report().fitness_mean
          << ", best " << report().fitness_best << ", failures so far " << report().failures;
  return report();
}

void Search::CopyMean(Values mean) const {
  const std::lock_guard lock(results_mutex_);
  CopyAnswer(collection_.get(), *distribution_, space_, generation(), mean);
}

void Search::CopyBest(Values best) const {
  space_.layout().RequireSize(SizeOf(best));
  const std::lock_guard lock(results_mutex_);
  space_.Convert(best_.values(), best);
}

}  // namespace saltus::internal
