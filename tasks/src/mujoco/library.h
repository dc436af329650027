#ifndef SALTUS_TASKS_SRC_MUJOCO_LIBRARY_H_
#define SALTUS_TASKS_SRC_MUJOCO_LIBRARY_H_

#include <mujoco/mujoco.h>

#include <stdexcept>

// MuJoCo is loaded only when a robot needs it. Its makers' build crashes as it loads on an x86
// processor without AVX, and the rest of Saltus must run there.
namespace saltus::internal {

// What MuJoCo's functions throw where they would end the process.
struct PhysicsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The functions mj_NAME.
struct MujocoLibrary {
  decltype(&mj_versionString) version_string;
  decltype(&mj_loadXML) load_xml;
  decltype(&mj_deleteModel) delete_model;
  decltype(&mj_makeData) make_data;
  decltype(&mj_deleteData) delete_data;
  decltype(&mj_resetData) reset_data;
  decltype(&mj_step) step;
  decltype(&mj_id2name) id_to_name;
  decltype(&mj_name2id) name_to_id;
  decltype(&mj_forward) forward;
  decltype(&mj_rnePostConstraint) rne_post_constraint;
};

// Throws std::invalid_argument if it cannot be loaded.
const MujocoLibrary& Mujoco();

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_MUJOCO_LIBRARY_H_
