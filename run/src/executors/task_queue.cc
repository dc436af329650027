#include "run/src/executors/task_queue.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace saltus::internal {
namespace {

// A rank sends one of the first four, and kAsk is answered with a task or with kNoTask.
constexpr std::int64_t kLastPost = 3;
constexpr std::int64_t kPost = 2;
constexpr std::int64_t kAsk = 1;
constexpr std::int64_t kQuit = 0;
constexpr std::int64_t kNoTask = -1;

// Polls until done(). It spins briefly and then naps: on a busy core a thread that yields loses a
// whole time slice, while one that sleeps is woken first.
template <class Done>
void Await(Done done) {
  const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (!done()) {
    if (std::chrono::steady_clock::now() > patience)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

}  // namespace

TaskQueue::TaskQueue(Transport& transport, const Plan& plan, Listener listener)
    : transport_(transport),
      plan_(plan),
      listener_(std::move(listener)),
      next_own_(plan.own_begin),
      next_pooled_(plan.pool_begin),
      open_(transport.rank() == 0 ? transport.size() - 1 : 1) {
  if (plan.pool_begin == plan.pool_end) open_ = 0;
  if (transport.rank() != 0) return;
  if (listener_) posting_ = transport.size() - 1;
  if (open_ + posting_ == 0) return;
  try {
    server_ = std::thread([this] { ServeInBackground(); });
  } catch (const std::system_error&) {
    // The others are asking already, and Close will answer them.
  }
}

std::optional<std::size_t> TaskQueue::Next() {
  if (cancelled_) return std::nullopt;
  if (const std::size_t task = next_own_++; task < plan_.own_end) return task;
  if (transport_.rank() != 0) return AskForTask();
  if (const std::size_t task = next_pooled_++; task < plan_.pool_end) return task;
  return std::nullopt;
}

void TaskQueue::Cancel() {
  cancelled_ = true;
  next_pooled_ = plan_.pool_end;
}

void TaskQueue::Post(std::string_view news) {
  const std::lock_guard lock(mutex_);
  transport_.Send(0, kPost, news);
}

std::optional<std::size_t> TaskQueue::AskForTask() {
  const std::lock_guard lock(mutex_);
  if (open_ == 0) return std::nullopt;
  transport_.Send(0, kAsk, {});
  std::optional<Transport::Message> answer;
  Await([&] { return (answer = transport_.TryReceive()).has_value(); });
  if (answer->value != kNoTask) return answer->value;
  open_ = 0;
  return std::nullopt;
}

bool TaskQueue::Serve() {
  const std::optional<Transport::Message> request = transport_.TryReceive();
  if (!request) return false;
  if (request->value == kLastPost) {
    --posting_;
    return true;
  }
  if (request->value == kPost) {
    try {
      listener_(request->bytes);
    } catch (...) {  // The others must still get their answers.
      listener_error_ = std::current_exception();
      Cancel();
    }
    return true;
  }
  if (request->value == kQuit) {
    Cancel();
    --open_;
    return true;
  }
  const std::size_t task = next_pooled_++;
  if (task >= plan_.pool_end) --open_;
  transport_.Send(request->from, task < plan_.pool_end ? static_cast<std::int64_t>(task) : kNoTask,
                  {});
  return true;
}

void TaskQueue::ServeInBackground() {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  const double shortest = std::clamp(plan_.task_seconds / 16, 50e-6, 2e-3);
  std::unique_lock lock(mutex_);
  try {
    while (open_ + posting_ > 0 && !closing_) {
      if (Serve()) continue;
      // Waking takes time from rank 0's own work, and hardly anyone asks before their range is
      // done.
      const double left =
          plan_.own_seconds - Seconds(std::chrono::steady_clock::now() - start).count();
      wake_.wait_for(lock, Seconds(listener_ ? shortest : std::clamp(left / 2, shortest, 0.05)));
    }
  } catch (...) {
    server_error_ = std::current_exception();
  }
}

void TaskQueue::Close() {
  if (transport_.rank() != 0) {
    if (open_ > 0) transport_.Send(0, kQuit, {});
    if (listener_) transport_.Send(0, kLastPost, {});
    return;
  }
  if (server_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wake_.notify_one();
    server_.join();
  }
  if (server_error_) std::rethrow_exception(server_error_);
  while (open_ + posting_ > 0) Await([&] { return Serve(); });
  if (listener_error_) std::rethrow_exception(listener_error_);
}

}  // namespace saltus::internal
