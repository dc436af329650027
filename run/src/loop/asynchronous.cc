#include "run/src/loop/asynchronous.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "run/src/executors/thread_dispatcher.h"

namespace saltus::internal {

namespace {

constexpr std::string_view kArrivalsSection = "arrivals";

}  // namespace

bool Asynchronous::Step(const std::atomic<bool>& interrupt) {
  while (true) {
    learning_ = true;
    const bool learned = flight_.Learn();
    learning_ = false;
    if (learned || search_.report().stop_reason != StopReason::kNone) return learned;
    const Journal::Arrival* const stored = NextStored();
    interrupted_ = !(stored != nullptr ? Replay(*stored, interrupt) : GoOn(interrupt));
    if (interrupted_) return false;
  }
}

const Journal::Arrival* Asynchronous::NextStored() const {
  return parts_.journal != nullptr ? parts_.journal->ArrivalFrom(arrivals_) : nullptr;
}

// An arrival that does not fit is passed over. Whoever reads the journal again does the same.
bool Asynchronous::Replay(const Journal::Arrival& arrival, const std::atomic<bool>& interrupt) {
  constexpr std::int64_t kMostAtOnce = 1 << 20;
  const Ticket ticket{arrival.of_generation() - 1, arrival.of_member()};
  const auto find = [&] { return std::ranges::find(flight_.open(), ticket, &Flier::ticket); };
  const Ticket next = flight_.NextTicket();
  const std::int64_t missing = arrival.issued() - flight_.issued();
  const bool is_due = next <= ticket && ticket < Ticket{next.generation, next.member + missing};
  if (missing < kMostAtOnce && (is_due || find() != flight_.open().end())) {
    while (flight_.issued() < arrival.issued()) flight_.Issue();
  }
  const auto flier = find();
  if (flier != flight_.open().end() && !parts_.journal->Contradicts(flight_.CandidatesOf(*flier))) {
    if (!parts_.executor->Score(flight_.CandidatesOf(*flier), flier->outcome, interrupt))
      return false;
    flight_.Land(*flier);
  } else if (!std::exchange(left_journal_, true)) {
    launch_.Notify(
        fmt::format("the run leaves its journal at arrival {}, because a line is lost, or the "
                    "config or the prior has changed; it goes on from there, and the history keeps "
                    "the later evaluations",
                    arrival.number()));
  }
  arrivals_ = arrival.number() + 1;
  return true;
}

void Asynchronous::BeginDispatch(const std::atomic<bool>& interrupt) {
  // Members may have been scored just before a kill, and never have arrived.
  while (parts_.journal != nullptr && parts_.journal->HasFrom(flight_.NextTicket()) &&
         flight_.CanIssue())
    flight_.Issue();
  for (Flier& flier : flight_.open()) unstarted_.push_back(&flier);
  const Dispatch dispatch{launch_.config(), flight_, *parts_.evaluator, *parts_.executor,
                          interrupt};
  dispatcher_ = launch_.team.alone() ? std::make_unique<ThreadDispatcher>(dispatch, true)
                                     : MakeRankDispatcher(dispatch, launch_.team, parts_.journal);
}

// All that is done lands before anything starts, so that new members are as fresh as can be.
bool Asynchronous::GoOn(const std::atomic<bool>& interrupt) {
  if (!dispatcher_) BeginDispatch(interrupt);
  if (!done_.empty()) {
    LandNext();
    return true;
  }
  for (int free = dispatcher_->Vacancies(); free > 0; --free) {
    if (unstarted_.empty() && !flight_.CanIssue()) break;
    if (unstarted_.empty()) unstarted_.push_back(&flight_.Issue());
    dispatcher_->Start(*unstarted_.front());
    unstarted_.pop_front();
  }
  return dispatcher_->Wait(done_);
}

void Asynchronous::LandNext() {
  const Flier& flier = *done_.front();
  if (parts_.journal != nullptr) {
    parts_.journal->AddArrival(arrivals_, flier.ticket, flight_.issued());
  } else if (parts_.history != nullptr) {
    parts_.history->Add(flight_.CandidatesOf(flier), flier.outcome, search_.started_in_double());
  }
  if (flier.outcome.failed(0)) last_cause_ = flier.outcome.trial(0).cause;
  ++arrivals_;
  flight_.Land(flier);
  done_.pop_front();
}

void Asynchronous::Finish(const std::atomic<bool>& interrupt) {
  if (!dispatcher_) {
    const Journal::Arrival* stored = nullptr;
    while (!interrupted_ && (stored = NextStored()) != nullptr &&
           stored->issued() <= flight_.issued())
      interrupted_ = !Replay(*stored, interrupt);
    return;
  }
  while (!interrupted_ && flight_.open().size() > unstarted_.size()) {
    interrupted_ = done_.empty() && !dispatcher_->Wait(done_);
    while (!done_.empty()) LandNext();
  }
  dispatcher_.reset();
  if (parts_.journal != nullptr) parts_.journal->Collect();
}

std::int64_t Asynchronous::OldestOpenGeneration() {
  return (flight_.open().empty() ? flight_.NextTicket() : flight_.open().front().ticket).generation;
}

void Asynchronous::Save(CheckpointWriter& checkpoint) const {
  // A checkpoint promises that the arrivals before it are on the disk.
  if (parts_.journal != nullptr) parts_.journal->Sync();
  checkpoint.BeginSection(kArrivalsSection);
  checkpoint.WriteCounts({arrivals_});
  flight_.Save(checkpoint);
}

void Asynchronous::Load(CheckpointReader& checkpoint) {
  checkpoint.EnterSection(kArrivalsSection);
  arrivals_ = checkpoint.ReadCounts<1>()[0];
  flight_.Load(checkpoint);
}

}  // namespace saltus::internal
