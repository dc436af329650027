#ifndef SALTUS_RUN_SRC_EXECUTORS_THREAD_DISPATCHER_H_
#define SALTUS_RUN_SRC_EXECUTORS_THREAD_DISPATCHER_H_

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "run/src/executors/dispatcher.h"

namespace saltus::internal {

// On threads of its own, since the caller must be free to update the search. If the evaluator has
// workers, each thread only waits for one of those.
class ThreadDispatcher final : public Dispatcher {
 public:
  // With `may_borrow`, the calling thread does the work when there is only one worker.
  ThreadDispatcher(const Dispatch& dispatch, bool may_borrow)
      : dispatch_(dispatch), may_borrow_(may_borrow) {}
  ThreadDispatcher(const ThreadDispatcher&) = delete;
  ThreadDispatcher& operator=(const ThreadDispatcher&) = delete;
  ~ThreadDispatcher() override;

  int Vacancies() override;
  void Start(Flier& flier) override;
  bool Wait(std::deque<Flier*>& done) override { return Take(done, kPatience); }
  // As Wait, for so long at most.
  bool Take(std::deque<Flier*>& done, std::chrono::milliseconds patience);

 private:
  static constexpr std::chrono::milliseconds kPatience{20};

  void Score(Flier& flier, int worker);
  void Work(int worker);

  Dispatch dispatch_;
  bool may_borrow_;
  int workers_ = 0;
  int under_way_ = 0;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable ended_;
  std::deque<Flier*> waiting_;
  std::vector<Flier*> done_;
  std::exception_ptr error_;
  bool closing_ = false;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_THREAD_DISPATCHER_H_
