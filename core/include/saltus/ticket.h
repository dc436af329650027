#ifndef SALTUS_TICKET_H_
#define SALTUS_TICKET_H_

#include <compare>
#include <cstdint>

namespace saltus {

// The address of a candidate. Both numbers count from 0, but a run's start is {-1, 0}.
struct Ticket {
  std::int64_t generation = 0;
  std::int64_t member = 0;

  friend auto operator<=>(const Ticket&, const Ticket&) = default;
};

// One line of a serving process's log.
struct LogEntry {
  std::uint64_t fingerprint = 0;  // Of the Sampler or Engine that sampled the ticket.
  Ticket ticket;
  double fitness = 0;
};

}  // namespace saltus

#endif  // SALTUS_TICKET_H_
