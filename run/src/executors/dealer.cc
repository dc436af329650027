#include "run/src/executors/dealer.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "base/src/bytes.h"
#include "base/src/threads.h"

namespace saltus::internal {

Dealer::Dealer(Team& team, int threads)
    : team_(team), pace_{0, threads, !team.alone() && team.transport().any_thread()} {
  for (const int theirs : team.Share(threads)) total_threads_ += theirs;
}

bool Dealer::Listen(TaskQueue::Listener listener) {
  if (team_.Any(!pace_.any_thread)) return false;
  listener_ = std::move(listener);
  return true;
}

// Each rank gets a range by its speed. The pool holds back enough to make up for a wrong guess.
TaskQueue::Plan Dealer::MakePlan(std::size_t count) {
  constexpr double kOwnShare = 0.75;
  constexpr double kSecondsWorthAsking = 2e-3;
  const std::vector<Pace> paces = team_.Share(pace_);
  double best_rate = 0;
  bool pooled = true;
  for (const Pace& pace : paces) {
    best_rate = std::max(best_rate, pace.rate);
    pooled &= pace.any_thread;
  }
  const bool known = best_rate > 0;
  std::vector<double> speeds;
  speeds.reserve(paces.size());
  for (const Pace& pace : paces)
    speeds.push_back(pace.threads * (pace.rate > 0 ? pace.rate : known ? best_rate : 1));
  team_.set_speeds(speeds);
  const double seconds =
      known ? static_cast<double>(count) / std::accumulate(speeds.begin(), speeds.end(), 0.0) : 0;
  pooled &= !known || seconds >= kSecondsWorthAsking;

  const std::vector<std::size_t> bounds = team_.Divide(count, 1);
  TaskQueue::Plan plan{.pool_end = count,
                       .task_seconds = known ? 1 / best_rate : 0,
                       .own_seconds = kOwnShare * seconds};
  for (std::size_t rank = 0; rank < paces.size(); ++rank) {
    std::size_t own = bounds[rank + 1] - bounds[rank];
    if (pooled) {
      const auto safe = static_cast<std::size_t>(known ? kOwnShare * static_cast<double>(own) : 0);
      own = std::max(safe, std::min<std::size_t>(own, paces[rank].threads));
    }
    if (rank == team_.rank()) {
      plan.own_begin = plan.pool_begin;
      plan.own_end = plan.pool_begin + own;
    }
    plan.pool_begin += own;
  }
  return plan;
}

Dealer::Results Dealer::Deal(std::size_t count, const std::atomic<bool>& interrupt, Work work) {
  if (team_.alone()) {
    std::vector<std::size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return DoOwn(count, all, interrupt, work);
  }
  using Clock = std::chrono::steady_clock;
  std::mutex mutex;
  std::vector<Done> done;
  std::chrono::duration<double> busy{};
  TaskQueue& queue = queue_.emplace(team_.transport(), MakePlan(count), listener_);
  try {
    ParallelFor(pace_.threads, pace_.threads, [&](int worker, std::size_t /*thread*/) {
      try {
        for (std::optional<std::size_t> task; !interrupt && (task = queue.Next());) {
          const auto start = Clock::now();
          std::string result = work(worker, *task);
          const std::lock_guard lock(mutex);
          busy += Clock::now() - start;
          done.push_back({*task, std::move(result)});
        }
      } catch (...) {
        queue.Cancel();
        throw;
      }
    });
  } catch (...) {
    queue.Close();
    throw;
  }
  if (interrupt) queue.Cancel();
  queue.Close();

  if (done.empty()) {
    pace_.rate *= 1.05;  // A rank that was passed over as slow gets another try in time.
  } else {
    const double rate = static_cast<double>(done.size()) / std::max(busy.count(), 1e-9);
    pace_.rate = pace_.rate > 0 ? (pace_.rate + rate) / 2 : rate;
  }
  return Collect(count, std::move(done), interrupt);
}

Dealer::Results Dealer::DoOwn(std::size_t count, std::span<const std::size_t> mine,
                              const std::atomic<bool>& interrupt, Work work) {
  std::vector<Done> done(mine.size());
  ParallelFor(pace_.threads, mine.size(), [&](int worker, std::size_t i) {
    if (!interrupt) done[i] = {mine[i], work(worker, mine[i])};
  });
  return Collect(count, std::move(done), interrupt);
}

Dealer::Results Dealer::Collect(std::size_t count, std::vector<Done> done, bool interrupted) {
  if (team_.Any(interrupted)) return std::nullopt;
  std::vector<std::string> results(count);
  if (team_.alone()) {
    for (Done& one : done) results[one.task] = std::move(one.result);
    return results;
  }
  std::string mine;
  for (const Done& one : done) {
    Append(mine, one.task);
    AppendArray(mine, one.result);
  }
  for (const std::string& theirs : team_.ShareBytes(mine)) {
    for (ByteReader reader(theirs); !reader.empty();) {
      const auto task = reader.Take<std::size_t>();
      results.at(task) = reader.TakeArray<std::string>();
    }
  }
  return results;
}

}  // namespace saltus::internal
