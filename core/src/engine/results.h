#ifndef SALTUS_CORE_SRC_ENGINE_RESULTS_H_
#define SALTUS_CORE_SRC_ENGINE_RESULTS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/src/memory.h"
#include "core/src/ranking/outcomes.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// What has been told of the tickets that are still accepted: this generation's, and those of up to
// `max_staleness` before it.
class Results {
 public:
  enum class State : std::uint8_t {
    kOpen,
    kWaiting,  // For the next update.
    kUsed,     // By an earlier update.
    kExpired,
  };

  Results(std::size_t population, std::int64_t max_staleness, const OutcomeColumns& columns);

  // For a ticket that has been issued.
  State StateOf(Ticket ticket) const;
  // For an open ticket. An output that is not finite is kept as NaN.
  void Put(Ticket ticket, std::span<const double> outputs);

  // The tickets that are waiting, in their order, and a row of outcomes for each.
  void Collect(std::vector<Scored>& tickets, Outcomes& outcomes) const;
  std::size_t waiting() const { return waiting_; }
  // Marks them as used, and opens the next generation.
  void Advance(std::size_t population);
  // Opens all of this generation's tickets again, with this many. No earlier result is waiting.
  void Reopen(std::size_t population);

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint, const pb::Config& config, std::int64_t generation,
            std::size_t population);

 private:
  std::size_t most_rows_;
  std::size_t width_;  // The outputs of a member.
  std::int64_t oldest_ = 0;
  // A row for each generation from oldest_, with its members' outputs end to end. They are
  // +infinity while the ticket is open, and -infinity once it is used.
  std::deque<AlignedArray<double>> rows_;
  std::size_t waiting_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_RESULTS_H_
