#include "core/src/engine/search.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/src/errors.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/engine/start.h"
#include "core/src/engine/statistics.h"
#include "proto/src/complete.h"

namespace saltus::internal {
namespace {

// With variables, bounds or cma_es: the best point, and the start with its coordinates.
constexpr double kExactBytesPerValue = 3 * sizeof(double);

Layout Fitting(const Settings& settings, Layout layout, const Bounds& bounds) {
  const bool bounded = !bounds.lower.empty() || !bounds.upper.empty();
  const double more = bounded && !KeepsDoubles(settings.message) ? kExactBytesPerValue : 0;
  Search::RequireFits(settings, layout, more * static_cast<double>(layout.size()));
  return layout;
}

}  // namespace

Search::Search(Settings settings, Layout layout, ConstValues start, const SearchOptions& options)
    : settings_(std::move(settings)),
      space_(settings_, Fitting(settings_, std::move(layout), options.bounds), options.bounds),
      team_(*options.team),
      data_checksum_(options.data_checksum),
      scores_start_(options.scores_start && KeepsDoubles(config(), space_)),
      max_staleness_(SamplingOf(config()).max_staleness),
      sign_(GoalSign(config())),
      started_in_double_(std::holds_alternative<std::span<const double>>(start)),
      start_pending_(scores_start_),
      results_(config().population(), max_staleness_),
      best_(space_.layout().size(), KeepsDoubles(config(), space_)),
      ledger_(config(), config().population() * config().repeats(), team()) {
  std::optional<Start> first;
  if (!options.will_load) {
    RequireOneGenerationFits(settings_, config().population() * config().repeats(),
                             scores_start_ ? config().repeats() : 0);
    first.emplace(settings_, space_, start);
  }
  strategy_ = KindOf(config()).make(settings_, space_, first ? first->coordinates() : ConstValues(),
                                    team());
  if (first) CopyValues(first->point(), best_.writable());
  identity_ = Identity(config(), space_.layout(), best(), space_.bounds());
  if (HasTests(config()) && KeepsDoubles(config(), space_))
    weights_ = AlignedArray<float>(space_.layout().size());
  FollowStrategy();
  RequireSameStart(team(), identity_, data_checksum_);
  ledger_.report().sigma = strategy_->SigmaAt(0);
  ledger_.StartClock();
}

double Search::RequireFits(const Settings& settings, const Layout& layout, double other_bytes) {
  constexpr double kBytesPerResult = 2 * sizeof(double) + sizeof(Scored) + sizeof(Outcome);
  const pb::Config& config = settings.message;
  const auto population = static_cast<std::int64_t>(KindOf(config).largest_population(config));
  const double bytes =
      other_bytes + KindOf(config).bytes(settings, layout, population) +
      (KeepsDoubles(config) ? kExactBytesPerValue : sizeof(float)) *
          static_cast<double>(layout.size()) +
      kBytesPerResult * static_cast<double>(population * (1 + SamplingOf(config).max_staleness));
  RequireMemory(
      bytes, fmt::format("a search of dimension {} with population {}", layout.size(), population),
      KindOf(config).how_to_shrink(config));
  return bytes;
}

void Search::FollowStrategy() {
  ledger_.report().restarts = strategy_->restarts();
  if (!weights_.empty()) CopyMean(weights_.span());
}

void Search::Sample(Ticket ticket, Values candidate) const {
  RequireIssued(ticket);
  if (ticket.generation < generation() - max_staleness_) {
    Refuse("ticket {{generation {}, member {}}} is too old to sample: this is generation {}",
           ticket.generation, ticket.member, generation());
  }
  layout().RequireSize(SizeOf(candidate));
  strategy_->Sample(ticket, {&candidate, 1});
}

void Search::SampleMembers(std::size_t first, std::span<const Values> candidates) const {
  if (start_pending_) return CopyBest(candidates.front());
  strategy_->Sample(TicketOf(first), candidates);
}

bool Search::Ready() const {
  const std::lock_guard lock(results_mutex_);
  return static_cast<std::int64_t>(results_.waiting()) >=
         Quorum(config(), static_cast<std::int64_t>(population()));
}

void Search::Summarize() {
  Report& report = ledger_.report();
  Streaks& streaks = ledger_.streaks();
  succeeded_.clear();
  const Scored* best = nullptr;
  for (const Scored& result : scored_) {
    if (std::isnan(result.fitness)) continue;
    succeeded_.push_back(result.fitness);
    if (best == nullptr || result.fitness > best->fitness) best = &result;
  }
  report.evaluations += std::ssize(scored_) * config().repeats();
  report.failures += std::ssize(scored_) - std::ssize(succeeded_);
  report.fitness_mean = report.fitness_best = kNoValue;
  report.sigma = strategy_->SigmaAt(generation());
  if (best == nullptr) {
    if (!scored_.empty()) streaks = {.failed = streaks.failed + 1};
    return;
  }
  const bool flat = scored_.size() > 1 && std::count(succeeded_.begin(), succeeded_.end(),
                                                     best->fitness) == std::ssize(scored_);
  streaks = {.flat = flat ? streaks.flat + 1 : 0};
  report.fitness_mean = sign_ * Mean(succeeded_);
  report.fitness_best = sign_ * best->fitness;
  if (!(sign_ * report.best_ever >= best->fitness)) {
    report.best_ever = report.fitness_best;
    Sample(best->ticket, best_.writable());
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
  results_.Collect(scored_);
  const std::pair counts_before(report().evaluations, report().failures);
  const Streaks streaks_before = ledger_.streaks();
  Summarize();
  if (succeeded_.empty() || scored_.size() < 2) scored_.clear();
  Ending ending;
  try {
    ending = strategy_->Update(generation(), scored_);
  } catch (...) {  // From a user's rule. The results still wait, so they must not count yet.
    std::tie(ledger_.report().evaluations, ledger_.report().failures) = counts_before;
    ledger_.streaks() = streaks_before;
    throw;
  }
  if (strategy_->restarts() != report().restarts) ledger_.streaks() = {};
  results_.Advance(population());
  fingerprints_.erase(generation() - max_staleness_);
  ledger_.EndGeneration(ending, strategy_->MeanAt(generation() + 1),
                        static_cast<std::int64_t>(population()) * config().repeats());
  FollowStrategy();
  VLOG(1) << "generation " << generation() << " done: fitness mean " << report().fitness_mean
          << ", best " << report().fitness_best << ", failures so far " << report().failures;
  return report();
}

void Search::CopyMean(Values mean) const { DecodeMean(*strategy_, space_, generation(), mean); }

void Search::WithMean(FunctionRef<void(ConstValues)> use) const {
  if (!KeepsDoubles(config(), space_)) return use(strategy_->MeanAt(generation()));
  Point point(layout().size(), true);
  CopyMean(point.writable());
  use(point.values());
}

void Search::CopyBest(Values best) const {
  layout().RequireSize(SizeOf(best));
  space_.Convert(best_.values(), best);
}

}  // namespace saltus::internal
