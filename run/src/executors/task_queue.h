#ifndef SALTUS_RUN_SRC_EXECUTORS_TASK_QUEUE_H_
#define SALTUS_RUN_SRC_EXECUTORS_TASK_QUEUE_H_

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "saltus/ranks.h"

namespace saltus::internal {

// One rank's source of tasks in one deal: first its own range, which takes no message, and then a
// pool that rank 0 hands out to whoever asks. While rank 0 works, a sleepy thread answers for it.
class TaskQueue {
 public:
  struct Plan {
    std::size_t own_begin = 0;
    std::size_t own_end = 0;
    // Both are the same on all ranks.
    std::size_t pool_begin = 0;
    std::size_t pool_end = 0;
    // Guesses, which only decide how often rank 0 looks for requests.
    double task_seconds = 0;
    double own_seconds = 0;
  };

  // Hears on rank 0, on any thread, what another rank has posted.
  using Listener = std::function<void(std::string_view news)>;

  // Either all ranks have a listener, or none has.
  TaskQueue(Transport& transport, const Plan& plan, Listener listener);

  // Thread-safe. For the other ranks, with a listener.
  void Post(std::string_view news);
  // Thread-safe. Empty once no task is left for this rank.
  std::optional<std::size_t> Next();
  // Thread-safe. No further task is handed out here, nor from the pool once rank 0 knows.
  void Cancel();
  // Every rank calls it once its threads are done, also after an error.
  void Close();

 private:
  std::optional<std::size_t> AskForTask();
  // Answers one request, if there is one.
  bool Serve();
  void ServeInBackground();

  Transport& transport_;
  Plan plan_;
  Listener listener_;
  std::atomic<std::size_t> next_own_;
  std::atomic<std::size_t> next_pooled_;  // On rank 0.
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  // On rank 0 the other ranks that may still ask; elsewhere 1 if this one may.
  int open_;
  int posting_ = 0;  // On rank 0, the others that may still post.
  std::exception_ptr listener_error_;
  std::condition_variable wake_;
  bool closing_ = false;
  std::exception_ptr server_error_;
  std::thread server_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_TASK_QUEUE_H_
