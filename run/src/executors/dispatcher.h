#ifndef SALTUS_RUN_SRC_EXECUTORS_DISPATCHER_H_
#define SALTUS_RUN_SRC_EXECUTORS_DISPATCHER_H_

#include <atomic>
#include <deque>
#include <memory>

#include "core/src/engine/flight.h"
#include "run/src/executors/executor.h"

namespace saltus::internal {

// Where the members of an asynchronous run are scored, each on its own. All ranks make the same
// calls, and get the same answers. The destructor waits for this process's evaluations.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  // The workers that have nothing to do.
  virtual int Vacancies() = 0;
  virtual void Start(Flier& flier) = 0;
  // Waits for a short while, and appends the fliers that are done. Returns false, and appends none,
  // after an interrupt. An evaluation's exception comes out here.
  virtual bool Wait(std::deque<Flier*>& done) = 0;
};

// What a dispatcher works with. All of it outlives the dispatcher.
struct Dispatch {
  const pb::Config& config;
  const Flight& flight;
  Evaluator& evaluator;
  Executor& executor;
  const std::atomic<bool>& interrupt;
};

// On the threads of all the team's ranks. The journal may be null.
std::unique_ptr<Dispatcher> MakeRankDispatcher(const Dispatch& dispatch, Team& team,
                                               Journal* journal);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_DISPATCHER_H_
