#ifndef SALTUS_CORE_SRC_ENGINE_FLIGHT_H_
#define SALTUS_CORE_SRC_ENGINE_FLIGHT_H_

#include <cstdint>
#include <list>
#include <memory>

#include "core/src/engine/search.h"

namespace saltus::internal {

// A member of an asynchronous search, from when it is issued until the search has learned from it.
struct Flier {
  Ticket ticket;
  std::shared_ptr<const Draft> draft;
  Outcomes outcome;  // One row.
};

// Drives a search asynchronously. The state depends only on the order of the calls to Issue and
// Land, provided that Learn has returned false before each Issue.
class Flight {
 public:
  // The search outlives it.
  Flight(Search& search, const OutcomeColumns& columns) : search_(search), columns_(columns) {}

  // Whether the limits on evaluations and generations have room for another member.
  bool CanIssue() const;
  Ticket NextTicket() const;
  // The flier stays where it is until it has landed.
  Flier& Issue();
  // For an open flier whose outcome has been filled.
  void Land(const Flier& flier);
  // Updates the search if a population has landed, and says whether it did. The run may also come
  // to a stop without that, on results that the strategy no longer heeds.
  bool Learn();

  Candidates CandidatesOf(const Flier& flier) const {
    return {config(), search_.space(), *flier.draft, flier.ticket};
  }
  // In the order in which they were issued.
  std::list<Flier>& open() { return open_; }
  // Those that wait for an update, in the order in which they landed.
  const std::list<Flier>& landed() const { return landed_; }
  std::int64_t issued() const { return issued_; }

  void Save(CheckpointWriter& checkpoint) const;
  // While the search is loaded.
  void Load(CheckpointReader& checkpoint);

 private:
  const pb::Config& config() const { return search_.settings().message; }
  void Update(std::size_t population);

  Search& search_;
  OutcomeColumns columns_;
  std::list<Flier> open_;
  std::list<Flier> landed_;
  std::int64_t issued_ = 0;
  Ticket next_;  // Unless the search has moved to another generation since.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_FLIGHT_H_
