#ifndef SALTUS_BASE_SRC_CREW_H_
#define SALTUS_BASE_SRC_CREW_H_

#include "base/src/function_ref.h"

// Each calling thread has its own crew of helper threads. OpenMP's team is not used, because it
// waits for every member, also one that has no core, and only its host may stop it from spinning.
namespace saltus::internal {

// Calls part(k) once for each k below `parts`. The caller does part 0, and then each part that its
// helper has not begun. A call from within a part, or from a host's OpenMP team, uses no helpers,
// and OpenMP regions within a part run on one thread. A part must not throw.
void RunOnCrew(int parts, FunctionRef<void(int)> part);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_CREW_H_
