// Recurrent layers, convolutions and mixed actions. tests/modules compares their values with torch.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/src/engine/candidates.h"
#include "tests/support/support.h"

namespace saltus::test::layers_test {
namespace {

// Random pictures with two more numbers around them. Every action value counts in the reward.
class Pictures final : public Environment {
 public:
  explicit Pictures(bool slow) : slow_(slow) {}

  EnvironmentSpec Spec() const override {
    return {
        .observations = 2 + 2 * 6 * 7,
        .actions =
            Joined({Continuous(1, -2, 4), Discrete(3), MultiBinary(1), Continuous(1, -9, 9)}),
        .max_steps = 6,
        .slow = slow_,
        .images = {{.channels = 2, .height = 6, .width = 7, .channels_last = true, .first = 1}}};
  }
  void Reset(std::uint64_t seed, Mode /*mode*/, std::span<float> observation) override {
    seed_ = static_cast<std::uint32_t>(seed);
    std::ranges::copy(RandomFloats(observation.size(), seed_), observation.begin());
  }
  StepResult Step(std::span<const float> action, std::span<float> observation) override {
    EXPECT_THAT(action[1], testing::AnyOf(0, 1, 2));
    EXPECT_THAT(action[2], testing::AnyOf(0, 1));
    Reset(seed_ + 1, Mode::kTrain, observation);
    return {.reward = action[0] + action[3] + 1e-6 * (action[1] + action[2]),
            .terminated = seed_ % 5 == 0};
  }

 private:
  bool slow_;
  std::uint32_t seed_ = 0;
};

class Layers : public testing::TestWithParam<std::string> {
 protected:
  static TrainResult Run(const std::string& more, bool slow = false) {
    const std::string task =
        "task { control { episodes: 2 shared_seeds: false test_episodes: 2 final_test_episodes: 3 "
        "network { ";
    return Train([=] { return std::make_unique<Pictures>(slow); },
                 ParseConfig(more + " population: 22 stop { generations: 2 } " + task + GetParam() +
                             " } } }"));
  }
  static std::vector<float> WeightsOf(const TrainResult& result) {
    return {result.policy.weights().begin(), result.policy.weights().end()};
  }
};

INSTANTIATE_TEST_SUITE_P(
    Kinds, Layers,
    testing::Values(
        "recurrent { size: 5 }", "hidden: 9 recurrent { cell: LSTM size: 11 }",
        "convolution { channels: 9 }",
        "convolution { channels: 16 kernel: 2 stride: 2 } convolution { channels: 3 kernel: 2 } "
        "hidden: 4 recurrent { size: 8 } activation: RELU normalize: true"));

// One episode at a time leaves no neighbour whose state could leak, and another earlier episode.
TEST_P(Layers, GiveTheSameBitsOnEveryTargetAndInAnyCompany) {
  for (const std::string noise : {"open_es {}", "open_es { low_rank: 2 }"}) {
    const TrainResult alone = Run(noise + " threads: 3", true);
    OnEveryFmaTarget([&] {
      const TrainResult together = Run(noise + " threads: 1");
      EXPECT_EQ(WeightsOf(together), WeightsOf(alone));
      EXPECT_EQ(together.test_fitness, alone.test_fitness);
    });
  }
}

TEST_P(Layers, FactoredMembersScoreAsTheirWholeWeightsDo) {
  const TemporaryFolder folder;
  const auto factory = [] { return std::make_unique<Pictures>(false); };
  const auto run = [&](int generations) {
    return Train(factory,
                 ParseConfig("seed: 5 open_es { low_rank: 2 } population: 2 stop { generations: " +
                             std::to_string(generations) + " } task { control { network { " +
                             GetParam() + " } } }"),
                 {.folder = folder / "run", .resume = true});
  };
  const TrainResult start = run(0);
  const Sampler sampler = Sampler::Load(folder / "run/generation-000000000.ckpt");
  const std::uint64_t seed = internal::SeedsOf(5, {0, 0}).Bits(0);
  double best = -INFINITY;
  for (const std::int64_t member : {0, 1}) {
    Evaluations members{.names = std::vector<std::string>(sampler.layout().size()),
                        .points = std::vector<double>(sampler.layout().size()),
                        .causes = {""}};
    sampler.Sample({0, member}, members.points);
    Policy policy = start.policy.MemberPolicy(members, 0);
    Pictures environment(false);
    std::vector<float> observation(policy.observations());
    std::array<float, 4> action{};
    environment.Reset(seed, Mode::kTrain, observation);
    StepResult step;
    double total = 0;
    for (int i = 0; i < 6 && !step.terminated; ++i, total += step.reward) {
      policy.Act(observation, action);
      step = environment.Step(action, observation);
    }
    best = std::max(best, total);
  }
  EXPECT_NEAR(run(1).best_fitness, best, 1e-4);
}

TEST_P(Layers, APolicyKeepsItsFormInAFileAndItsMemoryUntilAReset) {
  const TemporaryFolder folder;
  Policy policy = Run("").policy;
  policy.Save(folder / "policy.safetensors");
  Policy loaded = Policy::Load(folder / "policy.safetensors");
  const auto act = [seen = RandomFloats(policy.observations(), 4)](Policy& actor) {
    std::array<float, 4> action{};
    actor.Act(seen, action);
    return action;
  };
  const auto first = act(policy);
  Policy copy = policy;
  const auto second = act(policy);
  EXPECT_EQ(second != first, GetParam().find("recurrent") != std::string::npos);
  EXPECT_EQ(act(copy), second);
  EXPECT_EQ(act(loaded), first);
  policy.Reset();
  EXPECT_EQ(act(policy), first);
}

TEST(ActionSpaces, JoinAndRefuse) {
  const ActionSpace joined = Joined({MultiDiscrete({3, 1}), Continuous(1, -1, 2), Discrete(4)});
  EXPECT_THAT(joined.choices_of, testing::ElementsAre(3, 1, 0, 4));
  EXPECT_THAT(joined.high, testing::ElementsAre(2, 0, 2, 3));
  EXPECT_EQ(Joined({Continuous(1, 0, 1), Continuous(1, 0, 1)}), Continuous(2, 0, 1));
  EXPECT_TRUE(Refuses([] { MultiDiscrete({2, 0}); }, {"choices = 0"}));
  EXPECT_TRUE(Refuses([] { Joined({}); }, {"number of actions"}));
}

}  // namespace
}  // namespace saltus::test::layers_test
