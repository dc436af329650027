#include "core/src/engine/flight.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace saltus::internal {

namespace {

constexpr std::string_view kFlightSection = "flight";

void SaveOutcome(const Outcomes& outcome, CheckpointWriter& checkpoint) {
  const Trial trial = outcome.trial(0);
  pb::Record record;
  Store(trial.extras, *record.mutable_outputs()->mutable_output());
  checkpoint.Write(record);
  checkpoint.WriteCounts({outcome.sound_repeats(0)});
  checkpoint.WriteArray(outcome.outputs(0));
}

void LoadOutcome(CheckpointReader& checkpoint, std::int64_t repeats, Outcomes& outcome) {
  Outputs extras = OutputsIn(checkpoint.Read(pb::Record::kOutputs).outputs().output());
  const std::int64_t sound_repeats = checkpoint.ReadCounts<1>()[0];
  checkpoint.Require(sound_repeats <= repeats, "a counter");
  checkpoint.ReadArray(outcome.outputs(0));
  Trial trial = Trial::Of(outcome.outputs(0));
  trial.extras = std::move(extras);
  outcome.Set(0, std::move(trial));
  outcome.set_sound_repeats(0, sound_repeats);
}

}  // namespace

bool Flight::CanIssue() const {
  const pb::StopConfig& stop = config().stop();
  const std::int64_t unlearned = std::ssize(open_) + std::ssize(landed_);
  const auto population = static_cast<std::int64_t>(search_.candidates().size());
  if (stop.has_generations() &&
      search_.report().generation + unlearned / population >= stop.generations())
    return false;
  return !stop.has_evaluations() ||
         search_.ledger().issued() + (unlearned + 1) * config().repeats() <= stop.evaluations();
}

Ticket Flight::NextTicket() const {
  const std::int64_t generation = search_.report().generation;
  return next_.generation == generation ? next_ : Ticket{generation, 0};
}

Flier& Flight::Issue() {
  const Ticket ticket = NextTicket();
  open_.push_back({ticket, search_.streamer().Issue(ticket), Outcomes(columns_, 1)});
  next_ = {ticket.generation, ticket.member + 1};
  ++issued_;
  return open_.back();
}

void Flight::Land(const Flier& flier) {
  landed_.splice(landed_.end(), open_, std::ranges::find(open_, flier.ticket, &Flier::ticket));
}

bool Flight::Learn() {
  const std::size_t population = search_.candidates().size();
  const Streamer& streamer = search_.streamer();
  std::size_t heeded = 0;
  for (auto flier = landed_.begin(); flier != landed_.end() && heeded < population;) {
    if (streamer.Heeds(*flier->draft)) {
      ++heeded;
      ++flier;
      continue;
    }
    search_.TellGiven(CandidatesOf(*flier), flier->outcome);
    flier = landed_.erase(flier);
    if (search_.report().stop_reason != StopReason::kNone) return false;
  }
  if (heeded == population) Update(population);
  return heeded == population;
}

void Flight::Update(std::size_t population) {
  std::list<Flier> members;
  members.splice(members.end(), landed_, landed_.begin(),
                 std::next(landed_.begin(), static_cast<std::ptrdiff_t>(population)));
  members.sort([](const Flier& a, const Flier& b) { return a.ticket < b.ticket; });
  std::string rows;
  for (const Flier& flier : members) flier.outcome.Pack(0, rows);
  Outcomes outcomes(columns_, population);
  ByteReader reader(rows);
  for (std::size_t member = 0; const Flier& flier : members) {
    outcomes.Unpack(member, reader);
    search_.Adopt(member++, flier.ticket, flier.draft);
  }
  search_.Tell(outcomes);
  search_.Update();
}

// A draft that packs serves all the fliers of its generation, and is stored with the first of them.
void Flight::Save(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kFlightSection);
  checkpoint.WriteCounts(
      {issued_, next_.generation, next_.member, std::ssize(open_), std::ssize(landed_)});
  std::set<std::int64_t> stored;
  for (const std::list<Flier>* fliers : {&open_, &landed_}) {
    for (const Flier& flier : *fliers) {
      checkpoint.WriteCounts({flier.ticket.generation, flier.ticket.member});
      if (!flier.draft->packs() || stored.insert(flier.ticket.generation).second)
        flier.draft->Save(checkpoint);
      if (fliers == &landed_) SaveOutcome(flier.outcome, checkpoint);
    }
  }
}

void Flight::Load(CheckpointReader& checkpoint) {
  checkpoint.EnterSection(kFlightSection);
  const auto [issued, generation, member, open, landed] = checkpoint.ReadCounts<5>();
  checkpoint.Require(generation <= search_.report().generation && High(member) == 0, "a counter");
  issued_ = issued;
  next_ = {generation, member};
  open_.clear();
  landed_.clear();
  std::map<std::int64_t, std::shared_ptr<const Draft>> drafts;
  std::set<Ticket> tickets;
  for (std::int64_t i = 0; i < open + landed; ++i) {
    const auto counts = checkpoint.ReadCounts<2>();
    const Ticket ticket{counts[0], counts[1]};
    checkpoint.Require(ticket < next_ && ticket.member < issued && tickets.insert(ticket).second,
                       "a ticket under way");
    std::shared_ptr<const Draft>& draft = drafts[ticket.generation];
    if (!draft || !draft->packs()) draft = search_.streamer().LoadDraft(checkpoint);
    (i < open ? open_ : landed_).push_back({ticket, draft, Outcomes(columns_, 1)});
    if (i >= open) LoadOutcome(checkpoint, config().repeats(), landed_.back().outcome);
  }
}

}  // namespace saltus::internal
