#ifndef SALTUS_RUN_SRC_EXECUTORS_DEALER_H_
#define SALTUS_RUN_SRC_EXECUTORS_DEALER_H_

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "base/src/function_ref.h"
#include "core/src/ranks/team.h"
#include "run/src/executors/task_queue.h"

namespace saltus::internal {

// Spreads like tasks over the threads of all ranks, again and again, and learns the ranks' speeds.
// Every rank makes the same calls, and gets every task's result.
class Dealer {
 public:
  // work(worker, task) gives the task's result.
  using Work = FunctionRef<std::string(int, std::size_t)>;
  // Empty if `interrupt` was set on any rank.
  using Results = std::optional<std::vector<std::string>>;

  Dealer(Team& team, int threads);

  // For tasks that any rank can do. Faster ranks do more of them.
  Results Deal(std::size_t count, const std::atomic<bool>& interrupt, Work work);
  // For tasks that are bound to their ranks: each is in `mine` on just one.
  Results DoOwn(std::size_t count, std::span<const std::size_t> mine,
                const std::atomic<bool>& interrupt, Work work);

  // From now on, what the tasks of other ranks post during Deal reaches the listener on rank 0.
  // False if their threads may not send.
  bool Listen(TaskQueue::Listener listener);
  void Post(std::string_view news) { queue_->Post(news); }

  // On all ranks together.
  std::size_t total_threads() const { return total_threads_; }

 private:
  struct Pace {
    double rate = 0;  // Tasks a second on one thread. 0 is unknown.
    int threads = 0;
    bool any_thread = false;
  };
  struct Done {
    std::size_t task;
    std::string result;
  };

  TaskQueue::Plan MakePlan(std::size_t count);
  Results Collect(std::size_t count, std::vector<Done> done, bool interrupted);

  Team& team_;
  Pace pace_;
  TaskQueue::Listener listener_;
  std::optional<TaskQueue> queue_;  // Of the last deal.
  std::size_t total_threads_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_DEALER_H_
