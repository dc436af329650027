#ifndef SALTUS_TASKS_SRC_MUJOCO_CHECKSUMS_H_
#define SALTUS_TASKS_SRC_MUJOCO_CHECKSUMS_H_

#include "policies/src/training/policy_problem.h"

struct mjModel_;

namespace saltus::internal {

// Names, colours, lights and cameras are left out, because they change no motion.
ModelChecksums ChecksumsOf(const mjModel_& model);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_CHECKSUMS_H_
