// A bare loop of mj_step on two threads: the most that training on HalfCheetah could reach.
// Items are steps of the environment, each five of the physics.

#include <benchmark/benchmark.h>
#include <mujoco/mujoco.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "saltus/policy.h"

namespace {

constexpr int kSteps = 1000;
constexpr int kFrames = 5;

// A step's cost follows the robot's contacts. So this first notes the controls of the policy in the
// file SALTUS_CHEETAH, and then times only their replay, which takes the same course.
void BareCheetah(benchmark::State& state) {
  static const mjModel* const model =
      mj_loadXML(SALTUS_SOURCE_DIR "/demo/configs/models/half_cheetah.xml", nullptr, nullptr, 0);
  const char* const path = std::getenv("SALTUS_CHEETAH");
  if (model == nullptr || path == nullptr)
    return state.SkipWithError("run scripts/benchmark robot");
  mjData* const data = mj_makeData(model);
  std::vector<std::vector<float>> controls(kSteps, std::vector<float>(model->nu));
  const auto step = [&](const std::vector<float>& control) {
    std::copy(control.begin(), control.end(), data->ctrl);
    for (int frame = 0; frame < kFrames; ++frame) mj_step(model, data);
  };
  saltus::Policy policy = saltus::Policy::Load(path);
  for (std::vector<float>& control : controls) {
    std::vector<float> observation(data->qpos + 1, data->qpos + model->nq);
    observation.insert(observation.end(), data->qvel, data->qvel + model->nv);
    policy.Act(observation, control);
    step(control);
  }
  while (state.KeepRunning()) {
    mj_resetData(model, data);
    for (const std::vector<float>& control : controls) step(control);
  }
  state.SetItemsProcessed(state.iterations() * kSteps);
  mj_deleteData(data);
}
BENCHMARK(BareCheetah)->Threads(2)->UseRealTime()->Iterations(48);

}  // namespace
