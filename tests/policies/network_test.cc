#include <algorithm>
#include <cmath>

#include "base/src/simd.h"
#include "policies/src/rollouts/forward.h"
#include "policies/src/rollouts/policy_state.h"
#include "tests/support/support.h"

namespace saltus::test::network_test {
namespace {

using internal::AlignedArray;
using internal::Network;
using internal::PolicyState;

Network MakeNetwork(std::int64_t inputs, const std::vector<std::int64_t>& hidden,
                    const ActionSpace& actions,
                    pb::NetworkConfig::Activation activation = pb::NetworkConfig::TANH) {
  pb::NetworkConfig config;
  config.mutable_hidden()->Add(hidden.begin(), hidden.end());
  config.set_activation(activation);
  return {inputs, config, actions};
}

std::vector<double> PlainOutputs(const Network& network, const std::vector<float>& weights,
                                 const std::vector<float>& observation) {
  std::vector<double> values(observation.begin(), observation.end());
  for (std::size_t layer = 0; layer < network.layers().size(); ++layer) {
    const auto matrix =
        network.layout().View("layers." + std::to_string(layer) + ".weight", weights);
    const auto bias = network.layout().View("layers." + std::to_string(layer) + ".bias", weights);
    std::vector<double> next(bias.begin(), bias.end());
    for (std::size_t out = 0; out < next.size(); ++out) {
      for (std::size_t in = 0; in < values.size(); ++in)
        next[out] += matrix[out * values.size() + in] * values[in];
      if (layer + 1 == network.layers().size()) continue;
      next[out] = network.config().activation() == pb::NetworkConfig::TANH
                      ? std::tanh(next[out])
                      : std::max(next[out], 0.0);
    }
    values = next;
  }
  return values;
}

std::vector<float> Act(Policy policy, const std::vector<float>& observation) {
  std::vector<float> action(policy.actions().size());
  policy.Act(observation, action);
  return action;
}

// Each lane has its own weights, and each slot its own observation.
void ExpectLanesMatchPlainLoopAndPolicy(const Network& network, std::size_t vectors,
                                        bool backward) {
  const std::size_t lanes = internal::SimdLanes();
  const std::size_t size = network.layout().size();
  const std::size_t stride = vectors * internal::kMaxLanes;
  const std::vector<float> members = RandomFloats(lanes * size + internal::kMaxLanes, 1);
  internal::PackedWeights packed(network, lanes);
  for (std::size_t lane = 0; lane < lanes; lane += 4)
    packed.PackQuad(network, &members[lane * size], size, lane);
  AlignedArray<float> observations(network.observations() * stride);
  std::ranges::copy(RandomFloats(observations.size(), 2), observations.begin());
  AlignedArray<float> actions(network.actions().size() * stride);
  AlignedArray<float> scratch(2 * network.widest_layer() * stride);
  Forward(network, packed,
          {observations.data(), actions.data(), stride, vectors, scratch.data(), lanes, backward});

  for (std::size_t slot = 0; slot < vectors * lanes; ++slot) {
    const std::vector<float> weights(&members[slot % lanes * size],
                                     &members[(slot % lanes + 1) * size]);
    std::vector<float> observation(network.observations());
    for (std::size_t i = 0; i < observation.size(); ++i)
      observation[i] = observations[i * stride + slot];
    const std::vector<double> expected = PlainOutputs(network, weights, observation);
    const std::vector<float> alone = Act(PolicyState::MakePolicy(network, weights), observation);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      ASSERT_EQ(actions[i * stride + slot], alone[i]);
      if (network.actions().discrete()) {
        ASSERT_EQ(alone[0], std::max_element(expected.begin(), expected.end()) - expected.begin());
      } else {
        ASSERT_NEAR(
            alone[i],
            std::clamp<double>(expected[i], network.actions().low[i], network.actions().high[i]),
            2e-5);
      }
    }
  }
}

TEST(Network, EveryLaneMatchesAPlainLoopAtAwkwardSizes) {
  OnEveryTarget([] {
    for (const Network& network :
         {MakeNetwork(1, {}, Continuous(1, -INFINITY, INFINITY)),
          MakeNetwork(3, {32, 32}, Continuous(1, -2, 2)),
          MakeNetwork(5, {17, 1, 7}, Continuous({-0.5, 0, -9}, {0.5, 0, 9})),
          MakeNetwork(9, {25}, Discrete(11), pb::NetworkConfig::RELU)}) {
      for (const std::size_t vectors : {1, 2, 3, 4})
        ExpectLanesMatchPlainLoopAndPolicy(network, vectors, vectors > 2);
    }
  });
}

TEST(Network, TanhIsAccurateEverywhere) {
  OnEveryTarget([] {
    Policy tanh = PolicyState::MakePolicy(MakeNetwork(1, {1}, Continuous(1, -9, 9)),
                                          std::vector<float>{1, 0, 1, 0});
    std::array<float, 1> y{};
    for (int i = -10000; i <= 10000; ++i) {
      const float x =
          std::abs(i) == 10000 ? static_cast<float>(i) * 1e34F : static_cast<float>(i) / 1000;
      tanh.Act(std::array{x}, y);
      ASSERT_NEAR(y[0], std::tanh(static_cast<double>(x)), 7e-7) << x;
    }
  });
}

TEST(Network, TheFirstOfEqualChoicesWins) {
  EXPECT_EQ(Act(PolicyState::MakePolicy(MakeNetwork(1, {}, Discrete(3)),
                                        std::vector<float>{0, 1, 1, 0, 0, 0}),
                {1})[0],
            1);
}

TEST(Network, WeightsStartUniformWithinTheRootOfTheirInputs) {
  const Network network = MakeNetwork(100, {400}, Discrete(50));
  const std::vector<float> weights = network.InitialWeights(1);
  for (const auto& [name, limit] :
       {std::pair{"layers.0.weight", 0.1}, std::pair{"layers.1.weight", 0.05}}) {
    const auto tensor = network.layout().View(name, weights);
    EXPECT_NEAR(*std::max_element(tensor.begin(), tensor.end()), limit, limit / 1000);
    EXPECT_NEAR(*std::min_element(tensor.begin(), tensor.end()), -limit, limit / 1000);
  }
  EXPECT_NE(weights, network.InitialWeights(2));
}

TEST(Policy, SavesAndLoadsWhole) {
  const TemporaryFolder folder;
  for (const Network& network :
       {MakeNetwork(2, {9, 3}, Continuous({-0.1F, -INFINITY}, {1e-7F, 3}), pb::NetworkConfig::RELU),
        MakeNetwork(2, {}, Discrete(5))}) {
    const Policy policy =
        PolicyState::MakePolicy(network, RandomFloats(network.layout().size(), 1));
    policy.Save(folder / "weights.safetensors");
    const Policy loaded = Policy::Load(folder / "");
    EXPECT_EQ(loaded.actions(), policy.actions());
    EXPECT_EQ(Act(loaded, {0.3F, -0.7F}), Act(policy, {0.3F, -0.7F}));
    EXPECT_TRUE(Refuses([&] { Act(loaded, {1}); }, {"size 2", "not 1"}));
    EXPECT_TRUE(Refuses([&] { Act(loaded, {1, NAN}); }, {"observation 1 is nan"}));
  }
}

TEST(Policy, RefusesACutOrForeignFile) {
  const TemporaryFolder folder;
  const Network network = MakeNetwork(2, {3}, Discrete(2));
  PolicyState::MakePolicy(network, network.InitialWeights(1)).Save(folder / "good");
  std::string bytes = ReadFile(folder / "good");
  const auto load = [&] { Policy::Load(folder / "bad"); };
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    WriteFile(folder / "bad", bytes.substr(0, size));
    ASSERT_TRUE(Refuses(load, {"bad", "cut short"})) << size;
  }
  bytes[bytes.find("\"1\"") + 1] = '9';
  WriteFile(folder / "bad", bytes);
  EXPECT_TRUE(Refuses(load, {"format is \"9\""}));
  SaveWeights(folder / "bad", {{"x", {1}}}, std::vector<float>{1});
  EXPECT_TRUE(Refuses(load, {"no Saltus policy"}));
}

TEST(Weights, LoadByNameAndShapeOrChangeNothing) {
  const TemporaryFolder folder;
  SaveWeights(folder / "w", {{"<b>\"", {2}}, {"a", {1, 2}}}, std::vector<float>{1, 2, 3, 4});
  std::vector<float> weights(4);
  EXPECT_TRUE(Refuses(
      [&] {
        LoadWeights(folder / "w", {{"<b>\"", {2}}, {"a", {2, 1}}}, weights);
      },
      {"\"a\"", "[1, 2]", "[2, 1]"}));
  EXPECT_TRUE(Refuses(
      [&] {
        LoadWeights(folder / "w", {{"c", {4}}}, weights);
      },
      {"no tensor named \"c\""}));
  EXPECT_THAT(weights, testing::Each(0));
  LoadWeights(folder / "w", {{"a", {1, 2}}, {"<b>\"", {2}}}, weights);
  EXPECT_THAT(weights, testing::ElementsAre(3, 4, 1, 2));
}

}  // namespace
}  // namespace saltus::test::network_test
