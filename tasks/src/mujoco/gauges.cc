#include "tasks/src/mujoco/gauges.h"

#include <algorithm>
#include <span>

#include "base/src/errors.h"
#include "proto/src/output_values.h"
#include "tasks/src/mujoco/library.h"

namespace saltus::internal {

double Gauge::Read(const mjData& data, double speed, double effort) const {
  if (kind == Kind::kSpeed) return speed;
  if (kind == Kind::kEffort) return effort;
  if (kind == Kind::kPosition) return data.qpos[index];
  if (kind == Kind::kSensor) return data.sensordata[index];
  const auto touches = [&](const mjContact& contact) {
    return contact.exclude == 0 && (contact.geom1 == index || contact.geom2 == index);
  };
  return std::ranges::any_of(std::span(data.contact, data.ncon), touches) ? 1 : 0;
}

std::vector<Gauge> GaugesFor(const Settings& settings, const mjModel& physics) {
  std::vector<Gauge> known = {{"speed", Gauge::Kind::kSpeed}, {"effort", Gauge::Kind::kEffort}};
  std::vector<std::string> geoms;
  for (int i = 0; i < physics.ngeom; ++i) {
    if (const char* name = Mujoco().id_to_name(&physics, mjOBJ_GEOM, i))
      known.push_back({"contact." + geoms.emplace_back(name), Gauge::Kind::kContact, i});
  }
  for (int i = 0; i < physics.nq; ++i)
    known.push_back({fmt::format("position.{}", i), Gauge::Kind::kPosition, i});
  for (int i = 0; i < physics.nsensor; ++i) {
    const char* name = Mujoco().id_to_name(&physics, mjOBJ_SENSOR, i);
    for (int part = 0; name != nullptr && part < physics.sensor_dim[i]; ++part) {
      known.push_back({physics.sensor_dim[i] == 1 ? fmt::format("sensor.{}", name)
                                                  : fmt::format("sensor.{}.{}", name, part),
                       Gauge::Kind::kSensor, physics.sensor_adr[i] + part});
    }
  }

  std::vector<Gauge> gauges;
  for (const std::string& name : OutputNames(settings.message)) {
    if (name == kReturnOutput || name == kStepsOutput) continue;
    const auto found = std::ranges::find(known, name, &Gauge::name);
    if (found == known.end()) {
      settings.Reject(
          "task.mujoco", "",
          fmt::format(
              "gives no output {}; a robot has return, steps, speed, effort, position.0 to "
              "position.{}, sensor.NAME or sensor.NAME.N, and contact.GEOM for the geoms {}",
              Quoted(name), physics.nq - 1, fmt::join(geoms, ", ")));
    }
    gauges.push_back(*found);
  }
  return gauges;
}

}  // namespace saltus::internal
