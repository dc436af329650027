// A bare loop of mj_step on two threads: the most that training a robot could reach.
// Items are steps of the environment, each frame_skip of the physics.

#include "tasks/src/mujoco/robot.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <vector>

#include "base/src/threads.h"
#include "policies/src/training/policy_problem.h"
#include "proto/src/complete.h"
#include "tasks/src/mujoco/library.h"

namespace saltus::internal {
namespace {

struct Course {
  std::vector<double> start;
  std::vector<float> controls;  // Of all steps, end to end.
};

struct Courses {
  std::mutex mutex;
  std::deque<Course> all;
};

// Notes each training episode of a robot.
class Recorder final : public Environment {
 public:
  Recorder(std::shared_ptr<const RobotModel> model, Courses& courses)
      : robot_(std::move(model)), courses_(courses) {}

  EnvironmentSpec Spec() const override { return robot_.Spec(); }

  void Reset(std::uint64_t seed, Mode mode, std::span<float> observation) override {
    const std::lock_guard lock(courses_.mutex);
    course_ = mode == Mode::kTrain ? &courses_.all.emplace_back(Course{robot_.StartOf(seed), {}})
                                   : nullptr;
    robot_.Reset(seed, mode, observation);
  }

  StepResult Step(std::span<const float> action, std::span<float> observation) override {
    if (course_ != nullptr)
      course_->controls.insert(course_->controls.end(), action.begin(), action.end());
    return robot_.Step(action, observation);
  }

 private:
  Robot robot_;
  Courses& courses_;
  Course* course_ = nullptr;
};

void Replay(const mjModel& model, std::int64_t frames, const Course& course, mjData& data) {
  Mujoco().reset_data(&model, &data);
  std::copy_n(course.start.begin(), model.nq, data.qpos);
  std::copy_n(course.start.begin() + model.nq, model.nv, data.qvel);
  for (auto control = course.controls.begin(); control != course.controls.end();
       control += model.nu) {
    std::copy_n(control, model.nu, data.ctrl);
    for (std::int64_t frame = 0; frame < frames; ++frame) Mujoco().step(&model, &data);
  }
}

// A step's cost follows the robot's contacts. So this first notes the episodes that the config in
// the file SALTUS_ROBOT trains on, and then times their replay, with no pause between generations.
void BareRobot(benchmark::State& state) {
  const char* const path = std::getenv("SALTUS_ROBOT");
  if (path == nullptr) return state.SkipWithError("run scripts/benchmark robot");
  const Settings settings = Complete(Settings::Of(LoadConfig(path)), Use::kTask);
  const auto robot = std::make_shared<const RobotModel>(settings);
  Courses courses;
  EnvironmentSource source(
      EnvironmentFactory([&] { return std::make_unique<Recorder>(robot, courses); }));
  const RunOptions options;
  const Launch launch(settings, options, Team::Alone());
  const std::int64_t steps = PolicyProblem(launch, source).Train().steps;

  const mjModel& model = robot->physics();
  std::array<std::shared_ptr<mjData>, 2> data;
  for (auto& own : data) own = {Mujoco().make_data(&model), Mujoco().delete_data};
  while (state.KeepRunning()) {
    ParallelFor(data.size(), courses.all.size(), [&](int worker, std::size_t episode) {
      Replay(model, robot->terms().frame_skip(), courses.all[episode], *data[worker]);
    });
  }
  state.SetItemsProcessed(steps);
}
BENCHMARK(BareRobot)->UseRealTime()->Iterations(1);

}  // namespace
}  // namespace saltus::internal
