#ifndef SALTUS_BASE_SRC_MACHINE_H_
#define SALTUS_BASE_SRC_MACHINE_H_

#include <cstdint>
#include <vector>

// The cores that this process may use.
namespace saltus::internal {

int UsableCores();

// The same for processes that may use the same cores of one machine.
std::uint64_t CoreSetId();

// OMP_PROC_BIND holds a program's first thread to one core, and new threads and processes would
// inherit that. These are all the cores that OpenMP may use, or none if it binds no thread.
std::vector<int> CoresOfAllPlaces();

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_MACHINE_H_
