#include "tasks/src/mujoco/robot.h"

#include <glog/logging.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <mutex>
#include <vector>

#include "base/src/errors.h"
#include "core/src/noise/noise.h"
#include "tasks/src/mujoco/library.h"

namespace saltus::internal {
namespace {

template <class Indices>
void RequireBelow(const Settings& settings, const std::string& path, const Indices& indices,
                  int count, std::string_view what) {
  for (const std::int64_t index : indices) {
    if (index >= count)
      settings.Reject("task.mujoco." + path, std::to_string(index),
                      fmt::format("the model has only {} {}, counted from 0", count, what));
  }
}

}  // namespace

RobotModel::RobotModel(const Settings& settings) : terms_(settings.message.task().mujoco()) {
  if (!terms_.has_model()) settings.Reject("task.mujoco", "", "needs the path of a model");
  std::array<char, 2000> error{};
  {
    static std::mutex loading;  // MuJoCo's parser keeps global state.
    const std::lock_guard lock(loading);
    physics_ = {Mujoco().load_xml(terms_.model().c_str(), nullptr, error.data(), error.size()),
                Mujoco().delete_model};
  }
  if (!physics_) {
    std::string message = error.data();
    message.erase(message.find_last_not_of(" \n") + 1);
    if (!std::filesystem::exists(terms_.model()))
      message += "\nThere is no such file. In a checkout, scripts/models adds the shipped ones.";
    settings.Reject(
        "task.mujoco.model", Quoted(terms_.model()),
        fmt::format("MuJoCo {} cannot load it: {}", Mujoco().version_string(), message));
  }
  if (physics_->nu == 0 || physics_->nq == 0)
    settings.Reject("task.mujoco.model", Quoted(terms_.model()), "needs a joint and an actuator");
  if (terms_.max_steps_in_training() > terms_.max_steps())
    settings.Reject("task.mujoco.max_steps_in_training",
                    std::to_string(terms_.max_steps_in_training()), "must be at most max_steps");
  const int positions = physics_->nq;
  RequireBelow(settings, "forward_position", std::array{terms_.forward_position()}, positions,
               "positions");
  if (terms_.unobserved_positions() > positions)
    RequireBelow(settings, "unobserved_positions", std::array{terms_.unobserved_positions()},
                 positions, "positions");
  CheckRanges(settings);
  gauges_ = GaugesFor(settings, *physics_);
  FindReadings(settings);
}

void RobotModel::CheckRanges(const Settings& settings) {
  const int positions = physics_->nq;
  for (int i = 0; i < terms_.healthy_size(); ++i) {
    const pb::HealthyConfig& range = terms_.healthy(i);
    const std::string path = fmt::format("healthy[{}]", i);
    RequireBelow(settings, path + ".positions", range.positions(), positions, "positions");
    RequireBelow(settings, path + ".velocities", range.velocities(), physics_->nv, "velocities");
    if (range.positions().empty() && range.velocities().empty() && !range.has_sensor())
      settings.Reject("task.mujoco." + path, "", "needs positions, velocities or a sensor");
    settings.RejectIf(!range.has_sensor() && !range.components().empty(), "task.mujoco." + path,
                      "has components, but no sensor");
    healthy_sensors_.push_back(range.has_sensor()
                                   ? FindSensor(settings, *physics_, "task.mujoco." + path,
                                                range.sensor(), range.components())
                                   : SensorValues());
    if (range.has_lower() ? range.has_upper() && range.lower() >= range.upper()
                          : !range.has_upper())
      settings.Reject("task.mujoco." + path, "",
                      "needs lower or upper, and the first below the second");
  }
  for (int i = 0; i < terms_.start_size(); ++i) {
    const pb::StartConfig& range = terms_.start(i);
    const std::string path = fmt::format("start[{}]", i);
    RequireBelow(settings, path + ".positions", range.positions(), positions, "positions");
    RequireBelow(settings, path + ".velocities", range.velocities(), physics_->nv, "velocities");
    settings.RejectIf(range.positions().empty() && range.velocities().empty(),
                      "task.mujoco." + path, "needs positions or velocities");
    settings.RejectIf(range.lower() > range.upper(), "task.mujoco." + path,
                      "has lower above upper");
  }
}

void RobotModel::FindReadings(const Settings& settings) {
  for (int i = 0; i < terms_.reward_size(); ++i) rewards_.emplace_back(settings, *physics_, i);
  if (terms_.has_forward_body()) {
    forward_body_ = Mujoco().name_to_id(physics_.get(), mjOBJ_BODY, terms_.forward_body().c_str());
    if (forward_body_ < 0)
      settings.Reject("task.mujoco.forward_body", Quoted(terms_.forward_body()),
                      "the model has no such body");
  }
  const auto observes = [&](int what) { return std::ranges::count(terms_.observe(), what) > 0; };
  settings.RejectIf(observes(pb::MujocoConfig::SENSORS) && physics_->nsensor == 0,
                    "task.mujoco.observe", "names SENSORS, but the model has none");
  reads_contacts_ = observes(pb::MujocoConfig::CONTACT_FORCES) || terms_.contact_cost() > 0;
  reads_sensors_ = observes(pb::MujocoConfig::SENSORS) || !rewards_.empty() ||
                   std::ranges::any_of(terms_.healthy(), &pb::HealthyConfig::has_sensor) ||
                   std::ranges::count(gauges_, Gauge::Kind::kSensor, &Gauge::kind) > 0;
  physics_->opt.disableflags |= mjDSBL_SENSOR;
  if (reads_sensors_) physics_->opt.disableflags ^= mjDSBL_SENSOR;
}

Robot::Robot(std::shared_ptr<const RobotModel> model)
    : model_(std::move(model)),
      physics_(model_->physics()),
      terms_(model_->terms()),
      data_(Mujoco().make_data(&physics_), Mujoco().delete_data) {
  if (model_->reads_sensors()) probe_.reset(Mujoco().make_data(&physics_), Mujoco().delete_data);
  if (!data_ || (model_->reads_sensors() && !probe_)) throw std::bad_alloc();
}

EnvironmentSpec Robot::Spec() const {
  std::vector<float> low;
  std::vector<float> high;
  for (std::ptrdiff_t i = 0; i < physics_.nu; ++i) {
    const bool limited = physics_.actuator_ctrllimited[i] != 0;
    low.push_back(limited ? static_cast<float>(physics_.actuator_ctrlrange[2 * i]) : -INFINITY);
    high.push_back(limited ? static_cast<float>(physics_.actuator_ctrlrange[2 * i + 1]) : INFINITY);
  }
  std::int64_t observations = physics_.nq - terms_.unobserved_positions() + physics_.nv;
  for (const int what : terms_.observe()) observations += std::ssize(Reading(what));
  return {.observations = observations,
          .actions = Continuous(low, high),
          .max_steps = terms_.max_steps(),
          .slow = true};
}

std::vector<double> Robot::StartOf(std::uint64_t seed) const {
  std::vector<double> state(physics_.nq + physics_.nv);
  std::copy_n(physics_.qpos0, physics_.nq, state.begin());
  std::vector<float> normals(terms_.normal_velocity_noise() ? physics_.nv : 0);
  DrawNoise({.seed = seed, .member = 1}, 0, normals);
  const std::size_t uniform = state.size() - normals.size();
  for (std::size_t i = 0; i < state.size(); ++i)
    state[i] += terms_.reset_noise() *
                (i < uniform ? 2 * Stream{seed}.Uniform(Low(i)) - 1 : normals[i - uniform]);
  std::uint32_t drawn = 0;
  for (const pb::StartConfig& range : terms_.start()) {
    const auto draw = [&] {
      return std::lerp(range.lower(), range.upper(),
                       Stream{.seed = seed, .member = 2}.Uniform(drawn++));
    };
    for (const std::int64_t i : range.positions()) state[i] = draw();
    for (const std::int64_t i : range.velocities()) state[physics_.nq + i] = draw();
  }
  return state;
}

void Robot::Reset(std::uint64_t seed, Mode mode, std::span<float> observation) {
  Place(StartOf(seed), mode, observation);
}

void Robot::Place(std::span<const double> state, Mode mode, std::span<float> observation) {
  bonus_ = mode == Mode::kTest || terms_.survival_bonus_in_training() ? terms_.survival_bonus() : 0;
  broken_ = false;
  steps_ = 0;
  sums_.assign(model_->gauges().size(), 0);
  steps_left_ = mode == Mode::kTrain && terms_.has_max_steps_in_training()
                    ? terms_.max_steps_in_training()
                    : terms_.max_steps();
  Mujoco().reset_data(&physics_, data_.get());
  std::copy_n(state.begin(), physics_.nq, data_->qpos);
  std::copy_n(state.begin() + physics_.nq, physics_.nv, data_->qvel);
  if (probe_) Mujoco().reset_data(&physics_, probe_.get());
  Simulate([&] {
    if (model_->forward_body() >= 0 || !terms_.observe().empty())
      Mujoco().forward(&physics_, data_.get());
    if (probe_) ReadSensors();
  });
  Observe(observation);
}

// After most of these warnings MuJoCo has silently started again from its rest position.
bool Robot::BlewUp() const {
  const auto warned = [&](int kind) { return data_->warning[kind].number > 0; };
  const auto sane = [](double value) { return std::abs(value) < mjMAXVAL; };
  constexpr std::array kFatal = {mjWARN_BADQPOS, mjWARN_BADQVEL,     mjWARN_BADQACC,
                                 mjWARN_BADCTRL, mjWARN_CONTACTFULL, mjWARN_CNSTRFULL};
  return broken_ || std::any_of(kFatal.begin(), kFatal.end(), warned) ||
         !std::all_of(data_->qpos, data_->qpos + physics_.nq, sane) ||
         !std::all_of(data_->qvel, data_->qvel + physics_.nv, sane);
}

bool Robot::Healthy() const {
  for (int index = 0; index < terms_.healthy_size(); ++index) {
    const pb::HealthyConfig& range = terms_.healthy(index);
    const auto within = [&](const auto& indices, const double* values) {
      return std::all_of(indices.begin(), indices.end(), [&](std::int64_t i) {
        return (!range.has_lower() || values[i] > range.lower()) &&
               (!range.has_upper() || values[i] < range.upper());
      });
    };
    if (!within(range.positions(), data_->qpos) || !within(range.velocities(), data_->qvel) ||
        !within(model_->healthy_sensors()[index], data_->sensordata))
      return false;
  }
  return true;
}

// The world is no part of the robot, and a free root has no actuator.
std::span<const double> Robot::Reading(int observed) const {
  const auto of_bodies = [&](const double* values, std::size_t each) {
    return std::span(values, each * physics_.nbody).subspan(each);
  };
  switch (observed) {
    case pb::MujocoConfig::BODY_INERTIAS:
      return of_bodies(data_->cinert, 10);
    case pb::MujocoConfig::BODY_VELOCITIES:
      return of_bodies(data_->cvel, 6);
    case pb::MujocoConfig::CONTACT_FORCES:
      return of_bodies(data_->cfrc_ext, 6);
    case pb::MujocoConfig::ACTUATOR_FORCES:
      return std::span(data_->qfrc_actuator, physics_.nv)
          .subspan(physics_.jnt_type[0] == mjJNT_FREE ? 6 : 0);
    default:
      return std::span(data_->sensordata, physics_.nsensordata);
  }
}

void Robot::Observe(std::span<float> observation) const {
  auto next = std::copy(data_->qpos + terms_.unobserved_positions(), data_->qpos + physics_.nq,
                        observation.begin());
  const auto add = [&](std::span<const double> values, double limit) {
    for (const double value : values)
      *next++ = static_cast<float>(limit > 0 ? std::clamp(value, -limit, limit) : value);
  };
  add(std::span(data_->qvel, physics_.nv), terms_.velocity_limit());
  for (const int what : terms_.observe())
    add(Reading(what), what == pb::MujocoConfig::CONTACT_FORCES ? terms_.max_contact_force() : 0);
}

double Robot::Progress() const {
  const std::ptrdiff_t body = model_->forward_body();
  if (body < 0) return data_->qpos[terms_.forward_position()];
  return body == 0 ? data_->subtree_com[0] : data_->xpos[3 * body];
}

double Robot::ContactCost() const {
  if (terms_.contact_cost() == 0) return 0;
  const double limit = terms_.has_max_contact_force() ? terms_.max_contact_force() : INFINITY;
  double squares = 0;
  for (const double force : Reading(pb::MujocoConfig::CONTACT_FORCES))
    squares += std::min(force * force, limit * limit);
  const double cost = terms_.contact_cost() * squares;
  return terms_.has_max_contact_cost() ? std::min(cost, terms_.max_contact_cost()) : cost;
}

// A step leaves the sensors as they were before it. Bringing them up to date in `data_` would also
// change the bodies' places and forces, which Gymnasium's tasks read as the step left them.
void Robot::ReadSensors() {
  std::copy_n(data_->qpos, physics_.nq, probe_->qpos);
  std::copy_n(data_->qvel, physics_.nv, probe_->qvel);
  std::copy_n(data_->qacc_warmstart, physics_.nv, probe_->qacc_warmstart);
  std::copy_n(data_->act, physics_.na, probe_->act);
  std::copy_n(data_->ctrl, physics_.nu, probe_->ctrl);
  probe_->time = data_->time;
  Mujoco().forward(&physics_, probe_.get());
  std::copy_n(probe_->sensordata, physics_.nsensordata, data_->sensordata);
}

void Robot::Simulate(FunctionRef<void()> calls) {
  try {
    calls();
  } catch (const PhysicsError& error) {
    VLOG(1) << "MuJoCo: " << error.what();
    broken_ = true;
  }
}

StepResult Robot::Step(std::span<const float> action, std::span<float> observation) {
  const double before = Progress();
  std::copy(action.begin(), action.end(), data_->ctrl);
  Simulate([&] {
    for (std::int64_t frame = 0; frame < terms_.frame_skip(); ++frame)
      Mujoco().step(&physics_, data_.get());
    if (probe_) ReadSensors();
    if (model_->reads_contacts()) Mujoco().rne_post_constraint(&physics_, data_.get());
  });
  if (BlewUp()) return {.failed = true};
  Observe(observation);
  double effort = 0;
  for (const double value : action) effort += value * value;
  const double speed =
      (Progress() - before) / (physics_.opt.timestep * static_cast<double>(terms_.frame_skip()));
  ++steps_;
  for (std::size_t i = 0; i < sums_.size(); ++i)
    sums_[i] += model_->gauges()[i].Read(*data_, speed, effort);
  const bool healthy = Healthy();
  const bool paid =
      healthy || !terms_.has_survival_bonus_at_fall() || terms_.survival_bonus_at_fall();
  double reward = terms_.forward_reward() * speed + (paid ? bonus_ : 0) -
                  terms_.control_cost() * effort - ContactCost();
  for (const RewardTerm& term : model_->rewards()) reward += term.Of(data_->sensordata);
  return {.reward = reward, .terminated = !healthy, .truncated = --steps_left_ == 0};
}

Outputs Robot::EpisodeOutputs() const {
  const auto steps = static_cast<double>(steps_);
  Outputs outputs = {{std::string(kStepsOutput), steps}};
  for (std::size_t i = 0; i < sums_.size(); ++i)
    outputs[model_->gauges()[i].name] = sums_[i] / steps;
  return outputs;
}

}  // namespace saltus::internal
