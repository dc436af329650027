#include "core/src/engine/search.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/engine/statistics.h"
#include "core/src/weights/safetensors.h"

namespace saltus::internal {
namespace {

// The population, once the search is known to fit in memory.
std::size_t FittingPopulation(const Settings& settings, const Layout& layout) {
  Search::RequireFits(settings, layout, 0);
  return settings.message.population();
}

}  // namespace

Layout VectorLayout(std::size_t size) {
  if (size == 0) Refuse("the start has dimension 0: it must be at least 1");
  return {{"x", {static_cast<std::int64_t>(size)}}};
}

Search::Search(Settings settings, Layout layout, ConstValues start, const SearchOptions& options)
    : settings_(std::move(settings)),
      layout_(std::move(layout)),
      options_(options),
      sign_(GoalSign(config())),
      results_(FittingPopulation(settings_, layout_), MaxStaleness(config())),
      ledger_(config(), config().population() * config().repeats(), team()) {
  if (!options.will_load) layout_.RequireSize(SizeOf(start));
  started_in_double_ = std::holds_alternative<std::span<const double>>(start);
  std::vector<float> saved_start;
  if (options.will_load) {
    start = {};
  } else if (config().has_start_weights()) {
    saved_start = SafetensorsReader(WeightsPath(config().start_weights())).Read(layout_);
    start = std::span<const float>(saved_start);
  }
  strategy_ = MakeStrategy(settings_, layout_, start, team());
  identity_ = Identity(config(), layout_, mean());
  best_ = AlignedArray<float>(layout_.size());
  CopyMean(best_.span());
  RequireSameStart(team(), identity_, options.data_checksum);
  ledger_.report().sigma = strategy_->SigmaAt(0);
  ledger_.StartClock();
}

double Search::RequireFits(const Settings& settings, const Layout& layout, double other_bytes) {
  constexpr double kBytesPerResult = 2 * sizeof(double) + sizeof(Scored) + sizeof(Outcome);
  const std::int64_t population = settings.message.population();
  const double bytes =
      other_bytes + StrategyBytes(settings, layout) +
      sizeof(float) * static_cast<double>(layout.size()) +
      kBytesPerResult * static_cast<double>(population * (1 + MaxStaleness(settings.message)));
  RequireMemory(
      bytes, fmt::format("a search of dimension {} with population {}", layout.size(), population),
      "use fewer parameters, fewer threads, a smaller population or an optimizer with less state");
  return bytes;
}

void Search::Sample(Ticket ticket, Values candidate) const {
  RequireIssued(ticket);
  if (ticket.generation < generation() - MaxStaleness(config())) {
    Refuse("ticket {{generation {}, member {}}} is too old to sample: this is generation {}",
           ticket.generation, ticket.member, generation());
  }
  layout_.RequireSize(SizeOf(candidate));
  strategy_->Sample(ticket, {&candidate, 1});
}

void Search::SampleMembers(std::size_t first, std::span<const Values> candidates) const {
  strategy_->Sample({generation(), static_cast<std::int64_t>(first)}, candidates);
}

bool Search::Ready() const {
  const std::lock_guard lock(results_mutex_);
  return static_cast<std::int64_t>(results_.waiting()) >= Quorum(config(), config().population());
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
    Sample(best->ticket, best_.span());
  }
}

Report Search::Update() {
  if (!Ready()) {
    Refuse(
        "Update needs {} results for generation {}, but has {}; tell the others, or set a lower "
        "quorum",
        Quorum(config(), config().population()), generation(), results_.waiting());
  }
  results_.Collect(scored_);
  const Report before = report();
  const Streaks streaks_before = ledger_.streaks();
  Summarize();
  if (succeeded_.empty() || scored_.size() < 2) scored_.clear();
  StopReason own_reason = StopReason::kNone;
  try {
    own_reason = strategy_->Update(generation(), scored_);
  } catch (...) {  // From a user's rule. The results still wait, so they must not count yet.
    ledger_.report().evaluations = before.evaluations;
    ledger_.report().failures = before.failures;
    ledger_.streaks() = streaks_before;
    throw;
  }
  results_.Advance();
  fingerprints_.erase(generation() - MaxStaleness(config()));
  ledger_.EndGeneration(own_reason, strategy_->MeanAt(generation() + 1));
  VLOG(1) << "generation " << generation() << " done: fitness mean " << report().fitness_mean
          << ", best " << report().fitness_best << ", failures so far " << report().failures;
  return report();
}

void Search::CopyMean(Values mean) const {
  layout_.RequireSize(SizeOf(mean));
  CopyValues(this->mean(), mean);
}

void Search::CopyBest(Values best) const {
  layout_.RequireSize(SizeOf(best));
  CopyValues(best_.span(), best);
}

}  // namespace saltus::internal
