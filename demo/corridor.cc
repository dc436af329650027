// Trains an agent for an environment of your own: a corridor with its exit at a random end.

#include <saltus/saltus.h>

#include <array>
#include <cstdio>

class Corridor : public saltus::Environment {
 public:
  saltus::EnvironmentSpec Spec() const override {
    return {.observations = 1, .actions = saltus::Discrete(2), .max_steps = 100};
  }

  void Reset(std::uint64_t seed, saltus::Mode /*mode*/, std::span<float> observation) override {
    to_exit_ = seed % 2 == 0 ? 10 : -10;
    observation[0] = static_cast<float>(to_exit_) / 10;
  }

  saltus::StepResult Step(std::span<const float> action, std::span<float> observation) override {
    to_exit_ -= action[0] == 1 ? 1 : -1;
    observation[0] = static_cast<float>(to_exit_) / 10;
    return {.reward = -1, .terminated = to_exit_ == 0};
  }

 private:
  int to_exit_ = 0;
};

int main() {
  const saltus::Config config = saltus::ParseConfig(R"(
    optimizer { learning_rate: 0.05 }
    open_es { sigma: 0.5 }
    stop { target: -10 generations: 300 }
    task { control { episodes: 4 network { hidden: [8] } } }
  )");
  auto result = saltus::Train([] { return std::make_unique<Corridor>(); }, config);

  std::array<float, 1> action{};
  result.policy.Reset();
  result.policy.Act(std::array{0.5F}, action);
  std::printf("test return %.0f; with the exit ahead it takes action %.0f\n", result.test_fitness,
              action[0]);
}
