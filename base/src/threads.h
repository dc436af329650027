#ifndef SALTUS_BASE_SRC_THREADS_H_
#define SALTUS_BASE_SRC_THREADS_H_

#include <cstddef>
#include <cstdint>

#include "base/src/function_ref.h"

namespace saltus::internal {

// The number of threads that a config's `threads` stands for.
int ThreadBudget(std::int64_t configured);

// Calls task(worker, index) for each index below `count`, handing indices out in order to
// whichever worker is free. `worker` is below `threads`. If tasks throw, the exception of the
// lowest index reaches the caller, and higher indices may be skipped.
void ParallelFor(int threads, std::size_t count, FunctionRef<void(int, std::size_t)> task);

// Calls task(begin, end) on one share of [0, size) for each thread. Shares begin at multiples of
// `alignment`, and a thread that is free gets the same share in every call, so its cache stays
// warm. The task must not throw.
void ParallelShares(int threads, std::size_t size, std::size_t alignment,
                    FunctionRef<void(std::size_t, std::size_t)> task);

// As many of `threads` as can each get `least` units of `work`, and at least one.
int ThreadsWorthWaking(int threads, double work, double least);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_THREADS_H_
