#include "tasks/src/mujoco/library.h"

#include <dlfcn.h>
#include <glog/logging.h>

#include <filesystem>

#include "base/src/errors.h"
#include "tasks/src/shipped.h"

namespace saltus::internal {
namespace {

// The copy that was installed with Saltus, or else the one that Saltus was built with.
void* OpenMujoco() {
#if defined(__x86_64__) && mjVERSION_HEADER >= 300
  if (!__builtin_cpu_supports("avx"))
    Refuse("task.mujoco: MuJoCo needs a processor with AVX, and this machine offers none");
#endif
  const std::filesystem::path built = SALTUS_MUJOCO_LIBRARY;
  const std::filesystem::path shipped = ShippedFile("lib/saltus" / built.filename());
  void* const handle = dlopen((shipped.empty() ? built : shipped).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) Refuse("task.mujoco: cannot load MuJoCo: {}", dlerror());
  return handle;
}

#define SALTUS_MUJOCO_SYMBOL(name) reinterpret_cast<decltype(&(name))>(dlsym(handle, #name))

// Without these hooks MuJoCo writes a log file, and ends the process on an error.
void InstallHooks(void* handle) {
#if mjVERSION_HEADER >= 3010000
  const auto set_handler = SALTUS_MUJOCO_SYMBOL(mju_setLogHandler);
  set_handler([](const mjLogMessage* message) {
    if (message->level == mjLOG_ERROR) throw PhysicsError(message->subject);
    VLOG(1) << "MuJoCo: " << message->subject;
  });
#else
  *SALTUS_MUJOCO_SYMBOL(mju_user_warning) = [](const char* text) { VLOG(1) << "MuJoCo: " << text; };
  *SALTUS_MUJOCO_SYMBOL(mju_user_error) = [](const char* text) { throw PhysicsError(text); };
#endif
}

MujocoLibrary LoadMujoco() {
  void* const handle = OpenMujoco();
  if (const int version = SALTUS_MUJOCO_SYMBOL(mj_version)(); version != mjVERSION_HEADER) {
    Refuse("task.mujoco: Saltus was built for MuJoCo {}, but found {}; build Saltus again",
           mjVERSION_HEADER, version);
  }
  InstallHooks(handle);
  return {SALTUS_MUJOCO_SYMBOL(mj_versionString),
          SALTUS_MUJOCO_SYMBOL(mj_loadXML),
          SALTUS_MUJOCO_SYMBOL(mj_deleteModel),
          SALTUS_MUJOCO_SYMBOL(mj_makeData),
          SALTUS_MUJOCO_SYMBOL(mj_deleteData),
          SALTUS_MUJOCO_SYMBOL(mj_resetData),
          SALTUS_MUJOCO_SYMBOL(mj_step),
          SALTUS_MUJOCO_SYMBOL(mj_id2name),
          SALTUS_MUJOCO_SYMBOL(mj_name2id),
          SALTUS_MUJOCO_SYMBOL(mj_forward),
          SALTUS_MUJOCO_SYMBOL(mj_rnePostConstraint)};
}

#undef SALTUS_MUJOCO_SYMBOL

}  // namespace

const MujocoLibrary& Mujoco() {
  static const MujocoLibrary kLibrary = LoadMujoco();
  return kLibrary;
}

}  // namespace saltus::internal
