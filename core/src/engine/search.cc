#include "core/src/engine/search.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "core/src/engine/statistics.h"

namespace saltus::internal {

Layout VectorLayout(std::size_t size) {
  if (size == 0) Refuse("the start has dimension 0: it must be at least 1");
  return {{"x", {static_cast<std::int64_t>(size)}}};
}

Search::Search(Settings settings, Layout layout, ConstValues start)
    : settings_(std::move(settings)), layout_(std::move(layout)), sign_(GoalSign(config())) {
  layout_.RequireSize(SizeOf(start));
  RequireFits(settings_, layout_, 0);
  strategy_ = MakeStrategy(settings_, layout_, start);
  fitness_.resize(config().population());
  told_.resize(population());
  best_ = AlignedArray<float>(layout_.size());
  CopyMean(best_.span());
  report_.sigma = strategy_->SigmaAt(generation());
  report_.progress = Progress(config().stop(), report_);
  report_.stop_reason = CheckStopRules(config(), report_, streaks_);
  StartClock();
}

double Search::RequireFits(const Settings& settings, const Layout& layout, double other_bytes) {
  constexpr double kBytesPerMember = 2 * sizeof(double) + sizeof(Outcome);
  const std::int64_t population = settings.message.population();
  const double bytes = other_bytes + StrategyBytes(settings, layout) +
                       sizeof(float) * static_cast<double>(layout.size()) +
                       kBytesPerMember * static_cast<double>(population);
  RequireMemory(
      bytes, fmt::format("a search of dimension {} with population {}", layout.size(), population),
      "use fewer parameters, fewer threads, a smaller population or an optimizer with less state");
  return bytes;
}

void Search::StartClock() {
  started_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(
                                std::chrono::duration<double>(report_.seconds));
}

std::vector<Ticket> Search::Pending() const {
  const std::lock_guard lock(results_mutex_);
  std::vector<Ticket> tickets;
  for (std::int64_t member = 0; member < std::ssize(told_); ++member) {
    if (!told_[member]) tickets.push_back({generation(), member});
  }
  return tickets;
}

void Search::RequireIssued(Ticket ticket) const {
  if (ticket.generation < 0 || ticket.generation > generation() || ticket.member < 0 ||
      ticket.member >= config().population()) {
    Refuse(
        "unknown ticket {{generation {}, member {}}}: this is generation {}, with members 0 to {}",
        ticket.generation, ticket.member, generation(), population() - 1);
  }
}

void Search::Sample(Ticket ticket, Values candidate) const {
  RequireIssued(ticket);
  if (ticket.generation != generation()) {
    Refuse("ticket {{generation {}, member {}}} is too old to sample: this is generation {}",
           ticket.generation, ticket.member, generation());
  }
  layout_.RequireSize(SizeOf(candidate));
  strategy_->Sample(ticket, {&candidate, 1});
}

void Search::SampleMembers(std::size_t first, std::span<const Values> candidates) const {
  strategy_->Sample({generation(), static_cast<std::int64_t>(first)}, candidates);
}

void Search::Record(std::size_t member, double fitness) {
  told_[member] = true;
  fitness_[member] = std::isfinite(fitness) ? sign_ * fitness : kNoValue;
  if (!std::isfinite(fitness)) {
    VLOG(1) << "generation " << generation() << ", member " << member << " failed with fitness "
            << fitness;
  }
}

bool Search::Tell(Ticket ticket, double fitness) {
  RequireIssued(ticket);
  if (ticket.generation < generation()) return false;
  const std::lock_guard lock(results_mutex_);
  if (told_[ticket.member]) {
    Refuse("ticket {{generation {}, member {}}} was told already", ticket.generation,
           ticket.member);
  }
  Record(ticket.member, fitness);
  return true;
}

void Search::TellAll(std::span<const Outcome> outcomes) {
  for (std::size_t member = 0; member < outcomes.size(); ++member) {
    Record(member, outcomes[member].fitness);
    report_.steps += outcomes[member].steps;
  }
}

bool Search::Summarize() {
  succeeded_.clear();
  std::copy_if(fitness_.begin(), fitness_.end(), std::back_inserter(succeeded_),
               [](double value) { return !std::isnan(value); });
  report_.evaluations += config().population() * config().repeats();
  report_.failures += std::ssize(fitness_) - std::ssize(succeeded_);
  report_.fitness_mean = report_.fitness_best = report_.test_mean = report_.test_std = kNoValue;
  report_.sigma = strategy_->SigmaAt(generation());
  if (succeeded_.empty()) {
    streaks_ = {.failed = streaks_.failed + 1};
    return false;
  }
  const auto [lowest, highest] = std::minmax_element(succeeded_.begin(), succeeded_.end());
  const bool flat = *lowest == *highest && succeeded_.size() == fitness_.size();
  streaks_ = {.flat = flat ? streaks_.flat + 1 : 0};
  report_.fitness_mean = sign_ * Mean(succeeded_);
  report_.fitness_best = sign_ * *highest;
  if (!(sign_ * report_.best_ever >= *highest)) {
    report_.best_ever = report_.fitness_best;
    const Values best = best_.span();
    SampleMembers(std::find(fitness_.begin(), fitness_.end(), *highest) - fitness_.begin(),
                  {&best, 1});
  }
  return true;
}

Report Search::Update() {
  if (const auto missing = std::count(told_.begin(), told_.end(), false); missing > 0) {
    Refuse("Update needs all {} results of generation {}, but {} have not been told", population(),
           generation(), missing);
  }
  strategy_stop_ = Summarize() ? strategy_->Update(generation(), fitness_) : StopReason::kNone;
  std::fill(told_.begin(), told_.end(), false);
  ++report_.generation;
  Judge();
  VLOG(1) << "generation " << generation() << " done: fitness mean " << report_.fitness_mean
          << ", best " << report_.fitness_best << ", failures so far " << report_.failures;
  return report_;
}

void Search::RecordTest(double mean, double deviation) {
  report_.test_mean = mean;
  report_.test_std = deviation;
  Judge();
}

void Search::Judge() {
  report_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  report_.progress = Progress(config().stop(), report_);
  report_.stop_reason = strategy_stop_ != StopReason::kNone
                            ? strategy_stop_
                            : CheckStopRules(config(), report_, streaks_);
}

void Search::CopyMean(Values mean) const {
  layout_.RequireSize(SizeOf(mean));
  CopyValues(strategy_->mean(), mean);
}

void Search::CopyBest(Values best) const {
  layout_.RequireSize(SizeOf(best));
  CopyValues(best_.span(), best);
}

}  // namespace saltus::internal
