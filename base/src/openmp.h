#ifndef SALTUS_BASE_SRC_OPENMP_H_
#define SALTUS_BASE_SRC_OPENMP_H_

// Saltus opens no OpenMP region. It follows its host's OpenMP settings, and keeps the host's
// regions from nesting in its own threads.
//
// With SALTUS_BORROW_OPENMP it links no runtime, and uses the one that its host has loaded. A wheel
// must do so: under OMP_PROC_BIND, the first of two runtimes holds the main thread to one core, and
// the second then believes that the machine has no other.
namespace saltus::internal {

// The functions omp_NAME.
struct OpenMp {
  int (*get_num_procs)();
  int (*get_max_threads)();
  int (*in_parallel)();
  int (*get_max_active_levels)();
  void (*set_max_active_levels)(int);
  int (*get_num_places)();
  int (*get_place_num_procs)(int);
  void (*get_place_proc_ids)(int, int*);
};

// Without a runtime, these follow the affinity and OMP_NUM_THREADS, and know no regions or places.
const OpenMp& CurrentOpenMp();

// Notices a runtime that the host has loaded since the last call.
void LookForOpenMp();

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_OPENMP_H_
