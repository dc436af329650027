#ifndef SALTUS_BASE_SRC_MACHINE_H_
#define SALTUS_BASE_SRC_MACHINE_H_

#include <sched.h>

#include <cstdint>
#include <filesystem>
#include <optional>

// What this process may use of its machine.
namespace saltus::internal {

// The tightest limits of the process's control groups and their parents, in cgroup v1 and v2.
// They are infinite without one. `root` holds proc and sys.
double GroupCoreLimit(const std::filesystem::path& root = "/");
double GroupMemoryLimit(const std::filesystem::path& root = "/");

int UsableCores();

// The same for processes that may use the same cores of one machine.
std::uint64_t CoreSetId();

// OMP_PROC_BIND holds a program's first thread to one core, and new threads and processes would
// inherit that. These are all the cores that OpenMP may use, or none if it binds no thread.
std::optional<cpu_set_t> CoresOfAllPlaces();
// For the calling thread. It is async-signal-safe.
void UseCores(const std::optional<cpu_set_t>& cores);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_MACHINE_H_
