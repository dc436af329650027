#ifndef SALTUS_TESTS_SUPPORT_THREAD_RANKS_H_
#define SALTUS_TESTS_SUPPORT_THREAD_RANKS_H_

#include <functional>

#include "saltus/ranks.h"

namespace saltus::test {

// Calls body(ranks) on `count` threads, which stand in for the processes of an MPI job.
void OnRanks(int count, const std::function<void(const Ranks&)>& body, bool any_thread = true);

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_THREAD_RANKS_H_
