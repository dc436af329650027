#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>

#include "base/src/memory.h"
#include "tasks/src/control/environments.h"
#include "tests/support/support.h"

namespace saltus::test::control_test {
namespace {

using Json = nlohmann::json;
using internal::AlignedArray;

struct OwnedBatch : Batch {
  explicit OwnedBatch(std::size_t slots)
      : flags(2 * slots), floats(7 * slots), doubles(slots), seeds(slots) {
    std::fill_n(flags.begin(), slots, 1);
    std::iota(seeds.begin(), seeds.end(), 0);
    static_cast<Batch&>(*this) = {slots,          slots,          flags.data(), floats.data(),
                                  &floats[slots], doubles.data(), &flags[slots]};
  }

  AlignedArray<std::int32_t> flags;
  AlignedArray<float> floats;  // The action, then the observations.
  AlignedArray<double> doubles;
  std::vector<std::uint64_t> seeds;
};

void ExpectGymnasiumsSteps(const std::string& name, BatchEnvironment& environment,
                           const std::function<void(const Json& steps, const Batch&)>& place,
                           double tolerance = 2e-6) {
  const Json recording =
      Json::parse(ReadFile(SALTUS_SOURCE_DIR "/tests/tasks/gymnasium_steps.json"))[name];
  const Json& steps = recording["steps"];
  EXPECT_EQ(environment.Spec().max_steps, recording["max_steps"]);
  OnEveryTarget([&] {
    OwnedBatch batch(steps.size());
    place(steps, batch);
    for (std::size_t slot = 0; slot < batch.size; ++slot)
      batch.floats[slot] = steps[slot]["action"];
    environment.Step(batch);
    for (std::size_t slot = 0; slot < batch.size; ++slot) {
      const Json& expected = steps[slot];
      for (std::size_t i = 0; i < expected["observation"].size(); ++i) {
        EXPECT_NEAR(batch.observation(i)[slot], expected["observation"][i], tolerance) << expected;
      }
      EXPECT_NEAR(batch.rewards[slot], expected["reward"], 2 * tolerance) << expected;
      EXPECT_EQ(batch.done[slot] != 0, expected["terminated"]) << expected;
    }
  });
}

void ExpectUniformWithin(std::vector<float> values, double limit) {
  std::sort(values.begin(), values.end());
  EXPECT_GE(values.front(), -limit * 1.000001);
  EXPECT_LE(values.back(), limit * 1.000001);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR((values[i] / limit + 1) / 2,
                static_cast<double>(i) / static_cast<double>(values.size()), 0.03);
  }
}

TEST(CartPole, StepsAsGymnasiumDoes) {
  internal::CartPole environment;
  ExpectGymnasiumsSteps("cartpole", environment, [](const Json& steps, const Batch& batch) {
    for (std::size_t slot = 0; slot < batch.size; ++slot) {
      for (std::size_t i = 0; i < 4; ++i) batch.observation(i)[slot] = steps[slot]["state"][i];
    }
  });
}

TEST(Pendulum, StepsAsGymnasiumDoes) {
  internal::Pendulum environment;
  ExpectGymnasiumsSteps("pendulum", environment, [&](const Json& steps, const Batch& batch) {
    std::vector<float> angles(batch.size);
    for (std::size_t slot = 0; slot < batch.size; ++slot) {
      angles[slot] = steps[slot]["state"][0];
      batch.observation(2)[slot] = steps[slot]["state"][1];
    }
    environment.Place(angles, batch);
  });
}

TEST(Acrobot, StepsAsGymnasiumDoes) {
  internal::Acrobot environment;
  const auto place = [&](const Json& steps, const Batch& batch) {
    std::vector<float> angles(2 * batch.stride);
    for (std::size_t slot = 0; slot < batch.size; ++slot) {
      for (std::size_t i = 0; i < 2; ++i) {
        angles[i * batch.stride + slot] = steps[slot]["state"][i];
        batch.observation(4 + i)[slot] = steps[slot]["state"][2 + i];
      }
    }
    environment.Place(angles, batch);
  };
  // Its speeds reach 28, where a float's own rounding is 2e-6.
  ExpectGymnasiumsSteps("acrobot", environment, place, 2e-5);
}

TEST(MountainCar, StepsAsGymnasiumDoes) {
  internal::MountainCar environment;
  ExpectGymnasiumsSteps(
      "mountain_car", environment,
      [](const Json& steps, const Batch& batch) {
        for (std::size_t slot = 0; slot < batch.size; ++slot) {
          for (std::size_t i = 0; i < 2; ++i) batch.observation(i)[slot] = steps[slot]["state"][i];
        }
      },
      4e-6);
}

TEST(Control, StartStatesAreUniformInGymnasiumsRanges) {
  const OwnedBatch batch(8192);
  const auto row = [&](std::size_t i) {
    return std::vector(batch.observation(i), batch.observation(i) + batch.size);
  };
  internal::CartPole().Reset(batch.seeds, Mode::kTrain, batch);
  for (std::size_t i = 0; i < 4; ++i) ExpectUniformWithin(row(i), 0.05);

  internal::Pendulum().Reset(batch.seeds, Mode::kTrain, batch);
  std::vector<float> angles = row(0);
  for (std::size_t slot = 0; slot < batch.size; ++slot)
    angles[slot] = std::atan2(batch.observation(1)[slot], angles[slot]);
  ExpectUniformWithin(angles, std::numbers::pi);
  ExpectUniformWithin(row(2), 1);

  internal::Acrobot().Reset(batch.seeds, Mode::kTrain, batch);
  for (const std::size_t i : {1, 3, 4, 5}) ExpectUniformWithin(row(i), 0.1);  // Sines, and speeds.

  internal::MountainCar().Reset(batch.seeds, Mode::kTrain, batch);
  std::vector<float> positions = row(0);
  for (float& position : positions) position += 0.5F;
  ExpectUniformWithin(positions, 0.1);
  EXPECT_THAT(row(1), testing::Each(0));
}

}  // namespace
}  // namespace saltus::test::control_test
