#ifndef SALTUS_RUN_SRC_LOOP_ASYNCHRONOUS_H_
#define SALTUS_RUN_SRC_LOOP_ASYNCHRONOUS_H_

#include <deque>
#include <memory>

#include "core/src/engine/flight.h"
#include "run/src/executors/dispatcher.h"
#include "run/src/loop/launch.h"

namespace saltus::internal {

// The generations of a run with `asynchronous`. It first follows the journal's order of arrival as
// far as that goes, and then keeps every worker busy.
class Asynchronous {
 public:
  // What it scores with and records to. The last two may be null.
  struct Parts {
    Evaluator* evaluator = nullptr;
    Executor* executor = nullptr;
    Journal* journal = nullptr;
    History* history = nullptr;
  };

  // The launch, the search and the parts outlive it.
  Asynchronous(const Launch& launch, Search& search, const OutcomeColumns& columns,
               const Parts& parts)
      : launch_(launch), search_(search), parts_(parts), flight_(search, columns) {}

  // As Stepper::Step. Evaluations go on meanwhile, and `interrupt` must last until Finish.
  bool Step(const std::atomic<bool>& interrupt);
  // Waits for the evaluations that are under way, which have been paid for, and starts no more.
  void Finish(const std::atomic<bool>& interrupt);

  const Flight& flight() const { return flight_; }
  // For Journal::Open: the first generation with a member that is still to be scored.
  std::int64_t OldestOpenGeneration();
  std::int64_t arrivals() const { return arrivals_; }
  const std::string& last_cause() const { return last_cause_; }
  // False only after an exception from an update.
  bool CanSave() const { return !learning_; }
  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  const Journal::Arrival* NextStored() const;
  // These return false after an interrupt.
  bool Replay(const Journal::Arrival& arrival, const std::atomic<bool>& interrupt);
  bool GoOn(const std::atomic<bool>& interrupt);
  void BeginDispatch(const std::atomic<bool>& interrupt);
  void LandNext();

  const Launch& launch_;
  Search& search_;
  Parts parts_;
  Flight flight_;
  std::int64_t arrivals_ = 0;
  std::string last_cause_;  // Of a failure.
  bool learning_ = false;
  bool interrupted_ = false;
  bool left_journal_ = false;
  std::deque<Flier*> unstarted_;  // Open when this process took over.
  std::deque<Flier*> done_;
  std::unique_ptr<Dispatcher> dispatcher_;  // Last, so that its threads end first.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_ASYNCHRONOUS_H_
