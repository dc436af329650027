// The ways in which results reach a Search: one at a time, a generation at once, or as a log.

#include <glog/logging.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/src/errors.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/engine/search.h"
#include "core/src/ranking/statistics.h"

namespace saltus::internal {

using State = Results::State;

namespace {

// A lone NaN stands for a failure, however many outputs there are.
bool IsLoneFailure(std::span<const double> outputs) {
  return outputs.size() == 1 && !std::isfinite(outputs[0]);
}

}  // namespace

std::vector<Ticket> Search::Pending() const {
  const std::lock_guard lock(results_mutex_);
  std::vector<Ticket> tickets;
  for (Ticket ticket{generation(), 0}; ticket.member < static_cast<std::int64_t>(population());
       ++ticket.member) {
    if (results_.StateOf(ticket) == State::kOpen) tickets.push_back(ticket);
  }
  return tickets;
}

void Search::RequireIssued(Ticket ticket) const {
  // An earlier generation may have had another population.
  const std::size_t members = ticket.generation == generation()
                                  ? population()
                                  : std::max(KindOf(config()).largest_population(config()),
                                             LargestGuidedGeneration(config()));
  if (ticket.generation < 0 || ticket.generation > generation() || ticket.member < 0 ||
      static_cast<std::size_t>(ticket.member) >= members) {
    Refuse(
        "unknown ticket {{generation {}, member {}}}: this is generation {}, with members 0 to {}",
        ticket.generation, ticket.member, generation(), population() - 1);
  }
}

void Search::RefuseSecondResult(Ticket ticket) {
  Refuse("ticket {{generation {}, member {}}} was told already", ticket.generation, ticket.member);
}

void Search::Record(Ticket ticket, std::span<const double> outputs) {
  results_.Put(ticket, outputs);
  if (!std::isfinite(outputs.front())) {
    VLOG(1) << "generation " << ticket.generation << ", member " << ticket.member
            << " failed with fitness " << outputs.front();
  }
}

bool Search::Tell(Ticket ticket, std::span<const double> outputs) {
  RequireIssued(ticket);
  if (output_names_.size() > 1 && IsLoneFailure(outputs))
    return Tell(ticket, std::vector(output_names_.size(), kNoValue));
  RequireOutputCount(output_names_, outputs.size());
  const std::lock_guard lock(results_mutex_);
  const State state = results_.StateOf(ticket);
  if (state == State::kExpired) {
    ++ledger_.report().too_late;
    return false;
  }
  if (state != State::kOpen) RefuseSecondResult(ticket);
  Record(ticket, outputs);
  return true;
}

void Search::Tell(const Outcomes& outcomes) {
  const bool repeated = config().repeats() > 1;
  for (Ticket ticket{generation(), 0}; ticket.member < std::ssize(outcomes); ++ticket.member) {
    if (results_.StateOf(ticket) == State::kOpen) {
      Record(ticket, outcomes.outputs(ticket.member));
      if (repeated && outcomes.failed(ticket.member))
        sound_repeats_ += outcomes.sound_repeats(ticket.member);
      if (const auto trials = outcomes.trials(ticket.member);
          !trials.empty() && !trials[0].extras.empty())
        extras_[ticket.member] = MeanOf(trials).extras;
    }
    ledger_.report().steps += static_cast<std::int64_t>(outcomes.steps(ticket.member));
  }
}

void Search::TakeBack(const Outcomes& outcomes) {
  results_.Reopen(population());
  extras_.clear();
  for (std::size_t row = 0; row < outcomes.size(); ++row)
    ledger_.report().steps -= static_cast<std::int64_t>(outcomes.steps(row));
}

void Search::TellGiven(const Candidates& given, const Outcomes& outcomes) {
  const std::int64_t evaluations = std::ssize(outcomes) * config().repeats();
  ledger_.report().evaluations += evaluations;
  std::vector<double> point(space_.layout().size());
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    if (outcomes.failed(row)) {
      ledger_.report().failures += FailedEvaluations(1, outcomes.sound_repeats(row));
      continue;
    }
    const bool is_start = given.given() && given.TicketOf(row).member == 0;
    if (is_start) strategy_->HearOfStart(outcomes.fitness(row));
    given.Sample(row, std::span(point));
    Remember(point, outcomes.trial(row), given.TicketOf(row));
    if (!Offer(point, outcomes.trial(row))) continue;
    best_is_told_ = false;
    start_is_best_ = is_start;
  }
  ledger_.Spend(evaluations);
  Plan();
}

bool Search::Offer(std::span<const double> point, Trial trial) {
  const Quality quality = ranking_.requirements().QualityOf(trial);
  if (!CauseOfFailure(output_names_, trial).empty() ||
      !ranking_.requirements().Better(quality, best_quality()))
    return false;
  KeepAsBest(quality, std::move(trial));
  space_.Convert(point, best_.writable());
  return best_is_told_ = true;
}

void Search::TellPoint(ConstValues point, std::span<const double> outputs) {
  if (noisy_)
    Refuse(
        "a noisy search takes no told point, because one result says too little of it; begin from "
        "the point instead");
  space_.layout().RequireSize(SizeOf(point));
  if (!IsLoneFailure(outputs)) RequireOutputCount(output_names_, outputs.size());
  std::vector<double> admitted = space_.Admit(config(), point, "the told value");
  if (space_.Fit(admitted).has_value())
    Refuse("a told point must be finite, and have the start's values in any frozen tensor");
  const std::lock_guard lock(results_mutex_);
  Remember(admitted, Trial::Of(outputs));
  moves_to_best_ |= Offer(admitted, Trial::Of(outputs));
}

std::uint64_t Search::FingerprintAt(std::int64_t generation) const {
  const auto [cached, added] = fingerprints_.try_emplace(generation);
  if (added) cached->second = Fingerprint(identity_, distribution_->MeanAt(generation));
  return cached->second;
}

std::uint64_t Search::CurrentFingerprint() const {
  const std::lock_guard lock(results_mutex_);
  return FingerprintAt(generation());
}

std::int64_t Search::TellLog(std::span<const LogEntry> log) {
  if (output_names_.size() > 1) {
    Refuse("a log has one number for each ticket, but {} need more; use Tell",
           ranking_.constrained() ? "constraints" : "several objectives or descriptors");
  }
  const std::lock_guard lock(results_mutex_);
  std::map<Ticket, std::vector<double>> accepted;
  std::int64_t used = 0;
  for (const LogEntry& entry : log) {
    const auto refuse = [&](std::string_view source) {
      Refuse("log entry {} has the fingerprint {}, which is from {}", &entry - log.data(),
             entry.fingerprint, source);
    };
    if (IdentityIn(entry.fingerprint) != identity_) refuse("another search");
    RequireIssued(entry.ticket);
    const State state = results_.StateOf(entry.ticket);
    if (state != State::kExpired && entry.fingerprint != FingerprintAt(entry.ticket.generation)) {
      refuse("another generation than its ticket, or another search that branched from this one");
    }
    if (state == State::kWaiting) RefuseSecondResult(entry.ticket);
    if (state != State::kOpen) continue;
    accepted[entry.ticket].push_back(entry.fitness);
    ++used;
  }
  for (auto& [ticket, values] : accepted) {
    // Sorted values add to the same bits, whatever order they came in.
    const bool finite = std::all_of(values.begin(), values.end(),
                                    [](double value) { return std::isfinite(value); });
    if (finite) std::sort(values.begin(), values.end());
    Record(ticket, std::array{Mean(values)});
  }
  ledger_.report().too_late += std::ssize(log) - used;
  return used;
}

}  // namespace saltus::internal
