// Plugs in an optimizer of your own: Lion (Chen et al. 2023), which steps by a sign.

#include <saltus/saltus.h>

#include <cstdio>

void Lion(const saltus::RuleStep& step) {
  const auto beta1 = static_cast<float>(step.Setting("beta1"));
  const auto beta2 = static_cast<float>(step.Setting("beta2"));
  const std::span<float> average = step.state[0];
  for (std::size_t i = 0; i < average.size(); ++i) {
    const float gradient = step.direction[i];
    const float blend = beta1 * average[i] + (1 - beta1) * gradient;
    step.direction[i] = blend > 0 ? 1.0F : blend < 0 ? -1.0F : 0.0F;
    average[i] = beta2 * average[i] + (1 - beta2) * gradient;
  }
}

int main() {
  saltus::RegisterRule("lion", {.settings = {{"beta1", 0.9, 0, 1}, {"beta2", 0.99, 0, 1}},
                                .state_arrays = 1,
                                .compute_direction = Lion});
  const saltus::Config config = saltus::ParseConfig(R"(
    optimizer {
      learning_rate: 0.05
      schedule { kind: COSINE steps: 300 }
      custom { name: "lion" setting { name: "beta2" value: 0.95 } }
    }
    stop { generations: 300 }
  )");
  const auto result =
      saltus::Minimize([](std::span<const float> x) { return (x[0] - 3) * (x[0] - 3); },
                       std::vector<float>{0}, config);
  std::printf("Lion ends at %.1f\n", result.mean[0]);
}
