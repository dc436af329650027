#include "tests/support/collectors.h"

#include <cmath>

#include "demo/differential_evolution.h"
#include "proto/src/output_values.h"

namespace saltus::test {

[[maybe_unused]] const bool kExampleIsRegistered = (differential_evolution::Register(), true);

bool Collects(const Config& config) {
  return internal::Collects(internal::Settings::Of(config).message);
}

void Glider::Reset(std::uint64_t seed, Mode /*mode*/, std::span<float> observation) {
  observation[0] = static_cast<float>(seed % 100) / 200;
  observation[1] = 0;
  spent_ = 0;
}

StepResult Glider::Step(std::span<const float> action, std::span<float> observation) {
  observation[1] += action[0] / 10;
  observation[0] += observation[1];
  spent_ += std::abs(action[0]) / 20;
  return {.reward = -std::abs(observation[0] - 1)};
}

TrainResult TrainAny(const BatchEnvironmentFactory& usual, const Config& config,
                     const RunOptions& options) {
  if (!Collects(config)) return Train(usual, config, options);
  return Train([] { return std::make_unique<Glider>(); }, config, options);
}

std::string MembersIn(const std::filesystem::path& folder) {
  std::string bytes;
  for (const char* name :
       {"front.csv", "front.safetensors", "archive.csv", "archive.safetensors"}) {
    if (std::filesystem::exists(folder / name)) bytes += ReadFile(folder / name);
  }
  return bytes;
}

}  // namespace saltus::test
