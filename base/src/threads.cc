#include "base/src/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "base/src/arithmetic.h"
#include "base/src/crew.h"
#include "base/src/machine.h"
#include "base/src/openmp.h"

namespace saltus::internal {

int ThreadBudget(std::int64_t configured) {
  if (configured != 1) LookForOpenMp();
  return configured > 0 ? static_cast<int>(configured) : UsableCores();
}

void ParallelFor(int threads, std::size_t count, FunctionRef<void(int, std::size_t)> task) {
  const auto workers = static_cast<int>(std::min<std::size_t>(threads, count));
  if (workers <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(0, index);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t lowest_thrower = count;
  std::exception_ptr error;
  RunOnCrew(workers, [&](int worker) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(worker, index);
      } catch (...) {
        next = count;  // Every lower index has been handed out already.
        const std::lock_guard lock(mutex);
        if (index < lowest_thrower) {
          lowest_thrower = index;
          error = std::current_exception();
        }
      }
    }
  });
  if (error) std::rethrow_exception(error);
}

void ParallelShares(int threads, std::size_t size, std::size_t alignment,
                    FunctionRef<void(std::size_t, std::size_t)> task) {
  const auto shares = static_cast<int>(std::min<std::size_t>(threads, DivideUp(size, alignment)));
  if (shares <= 1) {
    task(0, size);
    return;
  }
  const std::size_t share = RoundUp(DivideUp(size, shares), alignment);
  RunOnCrew(shares, [&](int k) {
    if (const std::size_t begin = share * k; begin < size)
      task(begin, std::min(size, begin + share));
  });
}

int ThreadsWorthWaking(int threads, double work, double least) {
  return static_cast<int>(std::clamp<double>(work / least, 1, threads));
}

}  // namespace saltus::internal
