#include <cmath>

#include "tests/support/support.h"

namespace saltus::test::custom_strategy_test {
namespace {

using testing::ElementsAre;
using Doubles = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(CustomStrategy, SeesScaledValuesAndEachKindOfResult) {
  Doubles seen;
  RegisterStrategy(
      "watcher",
      {.settings = {{"reach", 1, 0, 9}},
       .propose =
           [](StrategyStep& step) {
             for (std::size_t m = 0; m < step.population; ++m)
               step.candidate(m)[0] =
                   step.lower[0] + step.Setting("reach") * static_cast<double>(m);
           },
       .learn =
           [&](StrategyStep& step) {
             seen = {step.upper[0] - step.lower[0], step.candidate(3)[0] - step.lower[0]};
             for (const auto values : {step.fitness, step.violations})
               seen.insert(seen.end(), values.begin(), values.end());
             seen.push_back(step.outputs[3]);
             EXPECT_LT(step.merits[1], step.fitness[1]);
           }});
  Engine engine(
      ParseConfig(R"(custom_strategy { name: 'watcher' setting { name: 'reach' value: 0.5 } }
      variable { name: 'x' lower: 1 upper: 100 log: true } population: 4 quorum: 0.5
      objective { name: 'cost' } constraint { name: 'heat' upper: 10 })"),
      Doubles());
  Doubles points(4);
  engine.SampleBatch(engine.Ask(), points);
  EXPECT_THAT(points,
              ElementsAre(1, testing::DoubleNear(10, 1e-12), testing::DoubleNear(100, 1e-12),
                          testing::DoubleNear(100, 1e-12)));
  engine.Tell({0, 0}, Doubles{3, 10});
  engine.Tell({0, 1}, Doubles{2, 15});
  engine.Tell({0, 2}, NAN);
  engine.Update();
  EXPECT_THAT(seen,
              ElementsAre(1, 1, -3, -2, -kInfinity, -kInfinity, 0, 0.5, kInfinity, kInfinity, 15));
}

TEST(CustomStrategy, AStepThatThrowsOrOverflowsChangesNothing) {
  double scale = 1;
  RegisterStrategy(
      "counter",
      {.state_sizes = [](std::size_t, std::size_t) { return std::vector<std::size_t>{1}; },
       .propose =
           [&](StrategyStep& step) {
             if (scale == 0) throw std::runtime_error("no");
             std::ranges::fill(step.candidates, scale * step.state[0][0]);
           },
       .learn = [](StrategyStep& step) { ++step.state[0][0]; }});
  Engine engine(ParseConfig("custom_strategy { name: 'counter' sigma: 1 } population: 2"),
                Doubles{0});
  scale = 0;
  EXPECT_THROW(TellAndUpdate(engine, {1, 2}), std::runtime_error);
  scale = 1;
  EXPECT_EQ(engine.Update().evaluations, 2);
  EXPECT_THAT(CandidateOf(engine, {1, 0}), ElementsAre(1));
  scale = NAN;
  EXPECT_EQ(TellAndUpdate(engine, {1, 2}).stop_reason, StopReason::kDiverged);
  EXPECT_THAT(CandidateOf(engine, {2, 0}), ElementsAre(1));
}

TEST(CustomStrategy, NoTwoDrawsShareTheirNumbers) {
  Doubles drawn;
  const auto draw = [&](StrategyStep& step) {
    for (int call = 0; call < 2; ++call) {
      step.DrawUniform(step.candidates);
      drawn.insert(drawn.end(), step.candidates.begin(), step.candidates.end());
    }
  };
  RegisterStrategy("dice", {.propose = draw, .learn = draw});
  Engine engine(ParseConfig("custom_strategy { name: 'dice' } population: 2"), Doubles(100));
  TellAndUpdate(engine, {1, 2});
  std::ranges::sort(drawn);
  ASSERT_EQ(drawn.size(), 1200U);
  EXPECT_EQ(std::ranges::adjacent_find(drawn), drawn.end());
  EXPECT_NEAR(drawn[600], 0.5, 0.05);
}

TEST(CustomStrategy, RefusesMistakesByName) {
  const auto nothing = [](StrategyStep& /*step*/) {};
  RegisterStrategy("idle", {.settings = {{"rate", 1, 0, 2}}, .propose = nothing, .learn = nothing});
  EXPECT_TRUE(Refuses([&] { RegisterStrategy("idle", {.propose = nothing, .learn = nothing}); },
                      {"registered already"}));
  EXPECT_TRUE(Refuses([&] { RegisterStrategy("half", {.propose = nothing}); }, {"half", "learn"}));
  const auto refuses = [](const std::string& block, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses(
        [&] { Engine(ParseConfig("custom_strategy { " + block + " }"), Doubles{1}); }, words));
  };
  refuses("", {"custom_strategy", "needs the name"});
  refuses("name: 'other'", {"custom_strategy.name", "RegisterStrategy", "idle"});
  refuses("name: 'idle' setting { name: 'rat' value: 1 }", {"setting[0].name", "rate"});
  refuses("name: 'idle' setting { name: 'rate' value: 3 }", {"setting[0].value = 3", "at most 2"});
  refuses("name: 'idle'", {"idle", "candidate", "not finite"});
}

}  // namespace
}  // namespace saltus::test::custom_strategy_test
