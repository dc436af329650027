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

Search::Search(Settings settings, Layout layout, ConstValues start, bool will_load)
    : settings_(std::move(settings)),
      layout_(std::move(layout)),
      sign_(GoalSign(config())),
      results_(FittingPopulation(settings_, layout_), MaxStaleness(config())) {
  if (!will_load) layout_.RequireSize(SizeOf(start));
  std::vector<float> saved_start;
  if (will_load) {
    start = {};
  } else if (config().has_start_weights()) {
    saved_start = SafetensorsReader(WeightsPath(config().start_weights())).Read(layout_);
    start = std::span<const float>(saved_start);
  }
  strategy_ = MakeStrategy(settings_, layout_, start);
  identity_ = Identity(config(), layout_, mean());
  best_ = AlignedArray<float>(layout_.size());
  CopyMean(best_.span());
  report_.sigma = strategy_->SigmaAt(0);
  Judge();
  StartClock();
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

void Search::StartClock() {
  started_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(
                                std::chrono::duration<double>(report_.seconds));
}

void Search::ReadClock() {
  report_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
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

std::size_t Search::Quorum() const {
  // 0.07 of 100 is 7, although the product of the doubles is a little more.
  return static_cast<std::size_t>(
      std::ceil(config().quorum() * static_cast<double>(population()) * (1 - 1e-12)));
}

bool Search::Ready() const {
  const std::lock_guard lock(results_mutex_);
  return results_.waiting() >= Quorum();
}

void Search::Summarize() {
  succeeded_.clear();
  const Scored* best = nullptr;
  for (const Scored& result : scored_) {
    if (std::isnan(result.fitness)) continue;
    succeeded_.push_back(result.fitness);
    if (best == nullptr || result.fitness > best->fitness) best = &result;
  }
  report_.evaluations += std::ssize(scored_) * config().repeats();
  report_.failures += std::ssize(scored_) - std::ssize(succeeded_);
  report_.fitness_mean = report_.fitness_best = report_.test_mean = report_.test_std = kNoValue;
  report_.sigma = strategy_->SigmaAt(generation());
  if (best == nullptr) {
    if (!scored_.empty()) streaks_ = {.failed = streaks_.failed + 1};
    return;
  }
  const bool flat = scored_.size() > 1 && std::count(succeeded_.begin(), succeeded_.end(),
                                                     best->fitness) == std::ssize(scored_);
  streaks_ = {.flat = flat ? streaks_.flat + 1 : 0};
  report_.fitness_mean = sign_ * Mean(succeeded_);
  report_.fitness_best = sign_ * best->fitness;
  if (!(sign_ * report_.best_ever >= best->fitness)) {
    report_.best_ever = report_.fitness_best;
    Sample(best->ticket, best_.span());
  }
}

Report Search::Update() {
  if (!Ready()) {
    Refuse(
        "Update needs {} results for generation {}, but has {}; tell the others, or set a lower "
        "quorum",
        Quorum(), generation(), results_.waiting());
  }
  results_.Collect(scored_);
  const Report before = report_;
  const Streaks streaks_before = streaks_;
  Summarize();
  if (succeeded_.empty() || scored_.size() < 2) scored_.clear();
  try {
    strategy_stop_ = strategy_->Update(generation(), scored_);
  } catch (...) {  // From a user's rule. The results still wait, so they must not count yet.
    report_.evaluations = before.evaluations;
    report_.failures = before.failures;
    streaks_ = streaks_before;
    throw;
  }
  results_.Advance();
  fingerprints_.erase(generation() - MaxStaleness(config()));
  ++report_.generation;
  ReadClock();
  Judge();
  VLOG(1) << "generation " << generation() << " done: fitness mean " << report_.fitness_mean
          << ", best " << report_.fitness_best << ", failures so far " << report_.failures;
  return report_;
}

void Search::RecordTest(double mean, double deviation) {
  report_.test_mean = mean;
  report_.test_std = deviation;
  ReadClock();
  Judge();
}

// Of equal scores the later wins: it has had more training.
std::span<const float> Search::BestTested(double test) const {
  return std::isnan(best_test_) || test >= best_test_ ? mean() : best_tested_.span();
}

void Search::KeepIfBestTested(double test) {
  if (BestTested(test).data() != mean().data()) return;
  if (best_tested_.empty()) best_tested_ = AlignedArray<float>(layout_.size());
  CopyMean(best_tested_.span());
  best_test_ = test;
}

void Search::ForgiveFailures() {
  if (report_.stop_reason != StopReason::kFailed) return;
  streaks_.failed = 0;
  Judge();
}

void Search::Judge() {
  report_.progress = Progress(config().stop(), report_);
  report_.stop_reason = strategy_stop_ != StopReason::kNone
                            ? strategy_stop_
                            : CheckStopRules(config(), report_, streaks_);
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
