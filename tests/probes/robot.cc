// Steps a config's robot from given states, on the MuJoCo that Gymnasium uses.
// Each line of input is a state and an action. Each line of output is the observation, the reward
// and whether the episode ended. The first line is the spec, and the model's checksum.

#include "tasks/src/mujoco/robot.h"

#include <iostream>

#include "proto/src/complete.h"
#include "tasks/src/mujoco/checksums.h"
#include "tasks/src/mujoco/library.h"

int main(int /*argc*/, char** argv) {
  using saltus::internal::Settings;
  const auto model = std::make_shared<const saltus::internal::RobotModel>(
      Complete(Settings::Of(saltus::LoadConfig(argv[1])), saltus::internal::Use::kTask));
  saltus::internal::Robot robot(model);
  const saltus::EnvironmentSpec spec = robot.Spec();
  std::cout.precision(17);
  std::cout << saltus::internal::Mujoco().version_string() << ' ' << spec.max_steps << ' '
            << spec.actions.low[0] << ' ' << spec.actions.high[0] << ' '
            << saltus::internal::ChecksumsOf(model->physics()).outline << '\n';
  std::vector<double> state(model->physics().nq + model->physics().nv);
  std::vector<float> action(spec.actions.size());
  std::vector<float> observation(spec.observations);
  for (std::uint64_t seed = 0;; ++seed) {
    for (double& value : state) std::cin >> value;
    for (float& value : action) std::cin >> value;
    if (!std::cin) return 0;
    robot.Place(state, saltus::Mode::kTest, observation);
    const saltus::StepResult result = robot.Step(action, observation);
    for (const float value : observation) std::cout << value << ' ';
    std::cout << result.reward << ' ' << result.terminated;
    // Then a first observation, for the spread of the start.
    robot.Reset(seed, saltus::Mode::kTest, observation);
    for (const float value : observation) std::cout << ' ' << value;
    std::cout << '\n';
  }
}
