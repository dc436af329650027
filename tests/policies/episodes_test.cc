#include <atomic>

#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::episodes_test {
namespace {

using testing::HasSubstr;

// It pays 1 for each step, and never ends an episode.
class Endless final : public Environment {
 public:
  explicit Endless(std::int64_t max_steps, std::atomic<bool>* interrupt = nullptr)
      : max_steps_(max_steps), interrupt_(interrupt) {}

  EnvironmentSpec Spec() const override { return {1, Discrete(2), max_steps_}; }
  void Reset(std::uint64_t /*seed*/, Mode /*mode*/, std::span<float> /*observation*/) override {}
  StepResult Step(std::span<const float> /*action*/, std::span<float> /*observation*/) override {
    if (interrupt_ != nullptr) *interrupt_ = true;
    return {.reward = 1};
  }

 private:
  std::int64_t max_steps_;
  std::atomic<bool>* interrupt_;
};

EnvironmentFactory EndlessUpTo(std::int64_t max_steps) {
  return [=] { return std::make_unique<Endless>(max_steps); };
}

TEST(Episodes, OneThatAlonePassesAStopRuleEndsTheRunOnEveryRank) {
  for (const auto& [rule, reason] :
       {std::pair("steps: 500", StopReason::kSteps), {"seconds: 0.01", StopReason::kSeconds}}) {
    const Config config = ParseConfig(std::string("stop { ") + rule + " }");
    OnRanks(2, [&, expected = reason](const Ranks& ranks) {
      std::string heard;
      const TrainResult result =
          Train(EndlessUpTo(INT64_MAX), config,
                {.notices = [&](const std::string& notice) { heard += notice; }, .ranks = ranks});
      EXPECT_EQ(result.stop_reason, expected);
      EXPECT_EQ(result.generations, 0);
      EXPECT_TRUE(std::isnan(result.test_fitness));
      EXPECT_THAT(result.explanation, HasSubstr("task.control.max_steps"));
      EXPECT_THAT(heard, testing::EndsWith(result.explanation));
    });
  }
}

TEST(Episodes, ThoseOfAnOrdinaryLengthFinishUnderAnyLimit) {
  const TrainResult result = Train(EndlessUpTo(50), ParseConfig("population: 4 stop { steps: 1 }"));
  EXPECT_EQ(result.steps, 4 * 50);
  EXPECT_EQ(result.test_fitness, 50);
}

TEST(Episodes, MaxStepsCapsTrainingAndTests) {
  const Config config =
      ParseConfig("population: 4 stop { generations: 2 } task { control { max_steps: 7 } }");
  const TrainResult result = Train(EndlessUpTo(INT64_MAX), config);
  EXPECT_EQ(result.steps, 2 * 4 * 7);
  EXPECT_EQ(result.test_fitness, 7);
  EXPECT_EQ(Train(EndlessUpTo(5), config).test_fitness, 5);
  EXPECT_EQ(TestPolicy(result.policy, EndlessUpTo(INT64_MAX), {.max_steps = 3}).mean, 3);
}

TEST(Episodes, AnInterruptEndsOneThatWouldNot) {
  std::atomic<bool> interrupt = false;
  const auto factory = [&] { return std::make_unique<Endless>(INT64_MAX, &interrupt); };
  EXPECT_EQ(Train(factory, {}, {.interrupt = &interrupt}).stop_reason, StopReason::kInterrupted);
}

TEST(Episodes, TheFinalTestHasItsOwnLengthAndProgress) {
  std::vector<std::int64_t> heard;
  const RunOptions options{.test_progress = [&](std::int64_t played, std::int64_t episodes) {
    EXPECT_EQ(episodes, 40);
    heard.push_back(played);
  }};
  Config config = ParseConfig(
      "threads: 1 stop { generations: 1 } task { control { final_test_episodes: 40 } }");
  EXPECT_EQ(Train(EndlessUpTo(5), config, options).test_fitness, 5);
  ASSERT_GT(heard.size(), 3U);
  EXPECT_EQ(std::pair(heard.front(), heard.back()), std::pair(0L, 40L));
  EXPECT_TRUE(std::ranges::is_sorted(heard));

  heard.clear();
  config.Set("task.control.final_test_episodes", "0");
  EXPECT_TRUE(std::isnan(Train(EndlessUpTo(5), config, options).test_fitness));
  EXPECT_TRUE(heard.empty());
}

}  // namespace
}  // namespace saltus::test::episodes_test
