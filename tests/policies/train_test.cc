#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "tests/support/support.h"

namespace saltus::test::train_test {
namespace {

// Pays for an action near a number that it shows. The seed picks the number and the length.
struct Aim {
  explicit Aim(std::uint64_t seed = 0)
      : mark(static_cast<float>(seed % 101) / 100), steps_left(1 + static_cast<int>(seed % 5)) {}
  double Reward(float action) const { return -std::abs(action - mark); }
  static EnvironmentSpec Spec() {
    return {.observations = 1, .actions = Continuous(1, -2, 2), .max_steps = 4};
  }

  float mark;
  int steps_left;
};

class PlainAim : public Environment {
 public:
  EnvironmentSpec Spec() const override { return Aim::Spec(); }
  void Reset(std::uint64_t seed, Mode /*mode*/, std::span<float> observation) override {
    aim_ = Aim(seed);
    observation[0] = aim_.mark;
  }
  StepResult Step(std::span<const float> action, std::span<float> /*observation*/) override {
    EXPECT_GT(aim_.steps_left, 0);
    return {.reward = aim_.Reward(action[0]), .truncated = --aim_.steps_left == 0};
  }

 private:
  Aim aim_;
};

class BatchAim : public BatchEnvironment {
 public:
  EnvironmentSpec Spec() const override { return Aim::Spec(); }
  void Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) override {
    EXPECT_EQ(batch.stride % 16, 0U);
    aims_ = std::vector<Aim>(seeds.begin(), seeds.end());
    for (std::size_t slot = 0; slot < batch.size; ++slot)
      batch.observation(0)[slot] = aims_[slot].mark;
  }
  void Step(const Batch& batch) override {
    for (std::size_t slot = 0; slot < batch.stride; ++slot) {
      if (batch.running[slot] == 0) {
        batch.rewards[slot] = batch.observation(0)[slot] = NAN;
        continue;
      }
      batch.rewards[slot] = aims_[slot].Reward(batch.action(0)[slot]);
      batch.done[slot] = static_cast<std::int32_t>(--aims_[slot].steps_left == 0);
    }
  }

 private:
  std::vector<Aim> aims_;
};

// Three steps at most. The test says what each does.
class Scripted : public Environment {
 public:
  using OnStep = std::function<StepResult(std::uint64_t seed, Mode mode, int step,
                                          std::span<float> observation)>;
  static EnvironmentFactory Factory(const OnStep& on_step) {
    return [on_step] { return std::make_unique<Scripted>(on_step); };
  }

  explicit Scripted(OnStep on_step) : on_step_(std::move(on_step)) {}
  EnvironmentSpec Spec() const override {
    return {.observations = 1, .actions = Discrete(2), .max_steps = 3};
  }
  void Reset(std::uint64_t seed, Mode mode, std::span<float> /*observation*/) override {
    seed_ = seed;
    mode_ = mode;
    step_ = 0;
  }
  StepResult Step(std::span<const float> /*action*/, std::span<float> observation) override {
    return on_step_(seed_, mode_, step_++, observation);
  }

 private:
  OnStep on_step_;
  std::uint64_t seed_ = 0;
  Mode mode_ = Mode::kTrain;
  int step_ = 0;
};

std::vector<float> WeightsOf(const Policy& policy) {
  return {policy.weights().begin(), policy.weights().end()};
}
const auto kPlainAim = [] { return std::make_unique<PlainAim>(); };

TEST(Train, PlainAndBatchEnvironmentsLearnTheSameBits) {
  OnEveryTarget([] {
    const Config config = ParseConfig(
        "population: 22 threads: 2 optimizer { learning_rate: 0.03 } stop { generations: 120 } "
        "task { control { episodes: 7 shared_seeds: false } }");
    const TrainResult plain = Train(kPlainAim, config);
    const TrainResult batch = Train([] { return std::make_unique<BatchAim>(); }, config);
    EXPECT_EQ(WeightsOf(plain.policy), WeightsOf(batch.policy));
    EXPECT_EQ(plain.steps, batch.steps);
    EXPECT_EQ(batch.failures, 0);
    EXPECT_GT(plain.test_fitness, -0.2);
    EXPECT_EQ(TestPolicy(batch.policy, kPlainAim).mean, batch.test_fitness);
  });
}

TEST(Train, CountsOnlyTrainingStepsAndAveragesEpisodes) {
  const auto result =
      Train(Scripted::Factory([](auto /*seed*/, Mode mode, int step, auto /*observation*/) {
              return StepResult{.reward = mode == Mode::kTrain ? 0.1 : 5,
                                .terminated = mode == Mode::kTrain && step == 1};
            }),
            ParseConfig("population: 6 stop { steps: 1000 } task { control { episodes: 4 } }"));
  // A generation is 6 x 4 x 2 steps. All are flat, which does not end rollouts.
  EXPECT_EQ(result.stop_reason, StopReason::kSteps);
  EXPECT_EQ(result.generations, 21);
  EXPECT_EQ(result.steps, 1008);
  EXPECT_EQ(result.evaluations, 126);
  EXPECT_DOUBLE_EQ(result.best_fitness, 0.2);
  EXPECT_EQ(result.test_fitness, 15);
}

TEST(Train, SeedsAreSharedInAGenerationAndNeverReachTests) {
  for (const bool shared : {true, false}) {
    std::mutex mutex;
    std::set<std::uint64_t> training;
    std::set<std::uint64_t> all;
    Config config = ParseConfig(
        "population: 6 stop { generations: 5 } task { control { episodes: 2 test_every: 2 } }");
    config.Set("task.control.shared_seeds", shared ? "true" : "false");
    Train(Scripted::Factory([&](std::uint64_t seed, Mode mode, int /*step*/, auto /*observation*/) {
            const std::lock_guard lock(mutex);
            if (mode == Mode::kTrain) training.insert(seed);
            all.insert(seed);
            return StepResult{};
          }),
          config);
    EXPECT_EQ(training.size(), shared ? 10U : 60U);
    EXPECT_EQ(all.size(), training.size() + 16 + 100);
  }
}

TEST(Train, TestsFeedNothingBackAndChooseTheBestMean) {
  Config config = ParseConfig(
      "optimizer { learning_rate: 0.5 } stop { generations: 25 } task { control { test_every: 3 } "
      "}");
  Report best{.test_mean = -1e9};
  std::vector<std::int64_t> tested;
  const auto result = Train(kPlainAim, config, {.observers = {[&](const Report& report) {
                                                  if (!std::isnan(report.test_mean))
                                                    tested.push_back(report.generation);
                                                  if (report.test_mean >= best.test_mean)
                                                    best = report;
                                                  return Verdict::kContinue;
                                                }}});
  EXPECT_THAT(tested, testing::ElementsAre(3, 6, 9, 12, 15, 18, 21, 24, 25));
  ASSERT_LT(best.generation, 25);
  config.Set("task.control.test_every", "1000");
  config.Set("stop.generations", std::to_string(best.generation));
  EXPECT_EQ(WeightsOf(Train(kPlainAim, config).policy), WeightsOf(result.best_policy));
}

TEST(Train, TheTargetIsJudgedOnTestEpisodes) {
  const auto factory =
      Scripted::Factory([](auto /*seed*/, Mode mode, int /*step*/, auto /*observation*/) {
        return StepResult{.reward = mode == Mode::kTrain ? 100.0 : 1.0};
      });
  EXPECT_EQ(Train(factory, ParseConfig("stop { target: 4 generations: 20 }")).stop_reason,
            StopReason::kGenerations);
  EXPECT_EQ(Train(factory, ParseConfig("stop { target: 3 generations: 20 }")).generations, 10);
}

TEST(Train, AFailureOrANumberThatIsNotFiniteFailsTheEvaluation) {
  for (const int fault : {0, 1, 2, 3}) {
    const auto result =
        Train(Scripted::Factory(
                  [=](auto /*seed*/, Mode /*mode*/, int step, std::span<float> observation) {
                    if (step == 0) return StepResult{};
                    observation[0] = fault == 0 ? INFINITY : 0;
                    return StepResult{.reward = std::array<double, 4>{0, NAN, INFINITY, 0}[fault],
                                      .failed = fault == 3};
                  }),
              ParseConfig("population: 4"));
    EXPECT_EQ(result.stop_reason, StopReason::kFailed);
    EXPECT_EQ(result.failures, 20);
    EXPECT_EQ(result.steps, 40);
    EXPECT_TRUE(std::isnan(result.test_fitness));
  }
}

TEST(Train, TheLowestMembersExceptionWinsWheneverItIsThrown) {
  Config config = ParseConfig(
      "threads: 1 population: 8 stop { generations: 1 } task { control { shared_seeds: false } }");
  std::vector<std::uint64_t> seeds;  // One thread takes first steps in the order of the members.
  Train(Scripted::Factory([&](std::uint64_t seed, Mode /*mode*/, int step, auto /*observation*/) {
          if (step == 0) seeds.push_back(seed);
          return StepResult{};
        }),
        config);
  const auto factory =
      Scripted::Factory([&](std::uint64_t seed, Mode /*mode*/, int step, auto /*observation*/) {
        if (seed == seeds[6]) throw std::out_of_range("6");
        if (seed == seeds[3] && step == 2) throw std::out_of_range("3");
        return StepResult{};
      });
  for (const char* threads : {"1", "3"}) {
    config.Set("threads", threads);
    EXPECT_THAT([&] { Train(factory, config); },
                testing::ThrowsMessage<std::out_of_range>(testing::StrEq("3")));
  }
}

TEST(Train, RefusesABadEnvironment) {
  struct Endless : PlainAim {
    EnvironmentSpec Spec() const override { return {.observations = 1, .actions = Discrete(2)}; }
  };
  EXPECT_TRUE(
      Refuses([] { Train([] { return std::make_unique<Endless>(); }); }, {"max_steps = 0"}));
  EXPECT_TRUE(Refuses([] { Train([] { return std::unique_ptr<Environment>(); }); }, {"null"}));
  EXPECT_TRUE(Refuses([] { Discrete(0); }, {"choices = 0"}));
  EXPECT_TRUE(Refuses([] { Continuous(1, 1, -1); }, {"[1, -1]"}));
  EXPECT_TRUE(Refuses([] { Continuous(1, NAN, 1); }, {"nan"}));
  int made = 0;
  const EnvironmentFactory changing = [&] {
    return made++ == 0 ? kPlainAim() : std::make_unique<Endless>();
  };
  EXPECT_TRUE(Refuses([&] { Train(changing); }, {"Spec() differs"}));
  const Policy policy = Train(kPlainAim, ParseConfig("stop { generations: 0 }")).policy;
  EXPECT_TRUE(Refuses([&] { TestPolicy(policy, Scripted::Factory({})); }, {"actions"}));
}

}  // namespace
}  // namespace saltus::test::train_test
