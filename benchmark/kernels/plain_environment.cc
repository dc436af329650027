// The workload `pendulum` on an Environment as a user writes one. Items are steps.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "saltus/saltus.h"

namespace {

class PlainPendulum final : public saltus::Environment {
 public:
  saltus::EnvironmentSpec Spec() const override {
    return {.observations = 3, .actions = saltus::Continuous(1, -2, 2), .max_steps = 200};
  }

  void Reset(std::uint64_t seed, saltus::Mode /*mode*/, std::span<float> observation) override {
    angle_ = static_cast<float>(seed % 6283) / 1000;
    Observe(0, observation);
  }

  saltus::StepResult Step(std::span<const float> action, std::span<float> observation) override {
    const float angle = std::remainder(angle_, 2 * std::numbers::pi_v<float>);
    const float speed = observation[2];
    const float next_speed =
        std::clamp(speed + 0.75F * observation[1] + 0.15F * action[0], -8.0F, 8.0F);
    angle_ = angle + 0.05F * next_speed;
    Observe(next_speed, observation);
    return {.reward = -(angle * angle + 0.1F * speed * speed + 0.001F * action[0] * action[0])};
  }

 private:
  void Observe(float speed, std::span<float> observation) const {
    observation[0] = std::cos(angle_);
    observation[1] = std::sin(angle_);
    observation[2] = speed;
  }

  float angle_ = 0;
};

void PlainEnvironment(benchmark::State& state) {
  saltus::Config config =
      saltus::LoadConfig(SALTUS_SOURCE_DIR "/benchmark/workloads/pendulum.txtpb");
  config.Set("task.control", "network { hidden: [32, 32] }");
  config.Set("stop.generations", "400");
  while (state.KeepRunning()) {
    const auto result = saltus::Train([] { return std::make_unique<PlainPendulum>(); }, config);
    state.SetIterationTime(result.seconds);
    state.SetItemsProcessed(result.steps);
  }
}
BENCHMARK(PlainEnvironment)->UseManualTime()->Iterations(1);

}  // namespace
