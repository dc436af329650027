#include "base/src/threads.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <fstream>
#include <mutex>
#include <string_view>

#include "base/src/arithmetic.h"

namespace saltus::internal {
namespace {

// libgomp hangs in a forked child whose parent had a team, so a child stays on one thread.
std::atomic<bool> forked = false;
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int TeamSize(int threads, std::size_t tasks) {
  return forked ? 1 : static_cast<int>(std::min<std::size_t>(threads, tasks));
}

int UsableCores() {
  int cores = std::min(omp_get_num_procs(), omp_get_max_threads());
  // A container's quota. Without one the file is absent, or starts with "max".
  std::size_t quota = 0;
  std::size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = static_cast<int>(std::clamp<std::size_t>(DivideUp(quota, period), 1, cores));
  }
  return cores;
}

}  // namespace

int ThreadBudget(std::int64_t configured) {
  return configured > 0 ? static_cast<int>(configured) : UsableCores();
}

std::uint64_t CoreSetId() {
  struct {
    std::array<char, 256> host;
    cpu_set_t cores;
  } place{};
  gethostname(place.host.data(), place.host.size() - 1);
  sched_getaffinity(0, sizeof(place.cores), &place.cores);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&place), sizeof(place)});
}

void ParallelFor(int threads, std::size_t count, FunctionRef<void(int, std::size_t)> task) {
  const int team = TeamSize(threads, count);
  if (team <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(0, index);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t lowest_thrower = count;
  std::exception_ptr error;
#pragma omp parallel num_threads(team)
  for (std::size_t index = next++; index < count; index = next++) {
    try {
      task(omp_get_thread_num(), index);
    } catch (...) {
      next = count;  // Every lower index has been handed out already.
      const std::lock_guard lock(mutex);
      if (index < lowest_thrower) {
        lowest_thrower = index;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

void ParallelShares(int threads, std::size_t size, std::size_t alignment,
                    FunctionRef<void(std::size_t, std::size_t)> task) {
  const int team = TeamSize(threads, DivideUp(size, alignment));
  if (team <= 1) {
    task(0, size);
    return;
  }
#pragma omp parallel num_threads(team)
  {
    // OpenMP may grant fewer threads than were asked for.
    const std::size_t share = RoundUp(DivideUp(size, omp_get_num_threads()), alignment);
    const std::size_t begin = share * omp_get_thread_num();
    if (begin < size) task(begin, std::min(size, begin + share));
  }
}

int ThreadsWorthWaking(int threads, double work, double least) {
  return static_cast<int>(std::clamp<double>(work / least, 1, threads));
}

}  // namespace saltus::internal
