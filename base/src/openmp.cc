#include "base/src/openmp.h"

#ifdef SALTUS_BORROW_OPENMP
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "base/src/system.h"

namespace saltus::internal {
namespace {

int ThreadsOfEnvironment() {
  const char* const setting = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
  const auto count = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return count > 0 && count < INT_MAX ? static_cast<int>(count) : INT_MAX;
}

constexpr OpenMp kNoOpenMp = {
    .get_num_procs = [] { return std::max(static_cast<int>(AllowedCores().size()), 1); },
    .get_max_threads = ThreadsOfEnvironment,
    .in_parallel = [] { return 0; },
    .get_max_active_levels = [] { return 0; },
    .set_max_active_levels = [](int) {},
    .get_num_places = [] { return 0; },
    .get_place_num_procs = [](int) { return 0; },
    .get_place_proc_ids = [](int, int*) {}};

std::atomic<const OpenMp*> current_openmp = &kNoOpenMp;

// The function stays as it is if the host has none of that name.
template <class Function>
bool Borrow(Function*& function, const char* name) {
  void* const found = dlsym(RTLD_DEFAULT, name);
  if (found != nullptr) function = reinterpret_cast<Function*>(found);
  return found != nullptr;
}

}  // namespace

const OpenMp& CurrentOpenMp() { return *current_openmp; }

void LookForOpenMp() {
  OpenMp host = kNoOpenMp;
  if (current_openmp != &kNoOpenMp || !Borrow(host.get_num_procs, "omp_get_num_procs")) return;
  Borrow(host.get_max_threads, "omp_get_max_threads");
  Borrow(host.in_parallel, "omp_in_parallel");
  Borrow(host.get_max_active_levels, "omp_get_max_active_levels");
  Borrow(host.set_max_active_levels, "omp_set_max_active_levels");
  Borrow(host.get_num_places, "omp_get_num_places");
  Borrow(host.get_place_num_procs, "omp_get_place_num_procs");
  Borrow(host.get_place_proc_ids, "omp_get_place_proc_ids");
  static const OpenMp kHosts = host;
  current_openmp = &kHosts;
}

}  // namespace saltus::internal

#else
#include <omp.h>

namespace saltus::internal {

const OpenMp& CurrentOpenMp() {
  static constexpr OpenMp kLinked = {omp_get_num_procs,         omp_get_max_threads,
                                     omp_in_parallel,           omp_get_max_active_levels,
                                     omp_set_max_active_levels, omp_get_num_places,
                                     omp_get_place_num_procs,   omp_get_place_proc_ids};
  return kLinked;
}

void LookForOpenMp() {}

}  // namespace saltus::internal
#endif
