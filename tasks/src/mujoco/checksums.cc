#include "tasks/src/mujoco/checksums.h"

#include <fmt/format.h>
#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/src/records.h"

namespace saltus::internal {
namespace {

// Versions and processors differ in the last bits of what they derive, so only some digits count.
struct ModelDigest {
  template <class T>
  void operator()(const T* values, std::int64_t count) {
    if constexpr (std::is_same_v<T, mjtNum>) {
      for (const double value : std::span(values, count)) {
        const std::string text =
            fmt::format("{:.{}g} ", std::round(value * 1e12) / 1e12 + 0.0, digits);
        checksum = Crc32(checksum, std::as_bytes(std::span(text)));
      }
    } else if (count > 0) {
      checksum = Crc32(checksum, std::as_bytes(std::span(values, count)));
    }
  }

  int digits;
  std::uint32_t checksum = 0;
};

// In newer versions, an actuator may take several controls and give several forces.
std::int64_t ForcesOf(const auto& model) {
  if constexpr (requires { model.nout; }) return model.nout;
  return model.nu;
}

std::uint32_t OutlineOf(const mjModel& model) {
  ModelDigest add{6};
  add(&model.opt.timestep, 1);
  add(model.opt.gravity, 3);
  add(model.qpos0, model.nq);
  add(model.body_mass, model.nbody);
  add(model.body_pos, 3L * model.nbody);
  add(model.geom_size, 3L * model.ngeom);
  add(model.geom_friction, 3L * model.ngeom);
  add(model.jnt_axis, 3L * model.njnt);
  add(model.jnt_range, 2L * model.njnt);
  add(model.jnt_stiffness, model.njnt);
  add(model.dof_armature, model.nv);
  add(model.dof_damping, model.nv);
  add(model.actuator_gear, 6 * ForcesOf(model));
  add(model.actuator_ctrlrange, 2L * model.nu);
  return add.checksum;
}

bool IsOnlySeen(std::string_view array) {
  constexpr std::array kKinds = {"name", "cam_", "light_", "skin_",
                                 "tex_", "mat_", "text_",  "path"};
  return array.ends_with("_rgba") || array.ends_with("_matid") ||
         std::ranges::any_of(kKinds, [&](const char* kind) { return array.starts_with(kind); });
}

std::uint32_t WholeOf(const mjModel& model) {
  ModelDigest add{7};
  const auto add_array = [&](std::string_view name, const auto* values, std::int64_t rows,
                             std::int64_t columns) {
    if (!IsOnlySeen(name)) add(values, rows * columns);
  };
  const mjModel* const m = &model;
  MJMODEL_POINTERS_PREAMBLE(m)
#ifdef MJOPTION_FIELDS
#define X(type, name, count) add(&model.opt.name, 1);
#define XVEC(type, name, count) add(model.opt.name, count);
  MJOPTION_FIELDS
#undef XVEC
#undef X
#else
#define X(type, name) add(&model.opt.name, 1);
  MJOPTION_SCALARS
#undef X
#define X(name, count) add(model.opt.name, count);
  MJOPTION_VECTORS
#undef X
#endif
#define X(type, name, rows, columns) add_array(#name, model.name, model.rows, columns);
  // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result)
  MJMODEL_POINTERS
#undef X
  return add.checksum;
}

}  // namespace

ModelChecksums ChecksumsOf(const mjModel_& model) {
  return {OutlineOf(model), WholeOf(model), mjVERSION_HEADER};
}

}  // namespace saltus::internal
