#include "tasks/src/functions/functions.h"
#include "tests/support/strategies.h"
#include "tests/support/support.h"

namespace saltus::test::inheritance_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Inheritance : public testing::Test {
 protected:
  Result<double> Resume(const std::string& config, const std::string& run = "run") {
    return Minimize(internal::Sphere, std::vector<double>{1, 2}, ParseConfig(config),
                    {.folder = folder_ / run, .resume = true});
  }

  // The config that the run has after a resume with this one.
  std::string After(const std::string& config) {
    Resume(config);
    return ReadFile(folder_ / "run/config.txtpb");
  }

  TemporaryFolder folder_;
};

// To a resume, a value that was once the default is the same as one that was given.
TEST_F(Inheritance, EveryStrategyGoesOnWithValuesThatAreNotTheDefaults) {
  for (const std::string& strategy : kEveryFunctionStrategy) {
    std::string config = strategy + " seed: 8 population: 6 repeats: 2";
    config.insert(config.find('{') + 1, " sigma: 0.7 ");
    Resume(config + " stop { generations: 3 }", strategy);
    if (strategy.find("noisy") != std::string::npos)  // Its first part ends in an estimate.
      Resume(config + " stop { generations: 3 }", strategy + "whole");
    EXPECT_EQ(Resume("stop { generations: 6 }", strategy).mean,
              Resume(config + " stop { generations: 6 }", strategy + "whole").mean)
        << strategy;
  }
}

TEST_F(Inheritance, LimitsAreReplacedTogetherAndTheOtherStopRulesStay) {
  Resume("population: 4 stop { generations: 2 target: -1 flat_generations: 77 }");
  EXPECT_THAT(After("stop { failed_generations: 3 }"),
              AllOf(HasSubstr(" generations: 2"), HasSubstr("target: -1")));
  EXPECT_THAT(After("stop { evaluations: 21 }"),
              AllOf(Not(HasSubstr(" generations")), Not(HasSubstr("target")),
                    HasSubstr("flat_generations: 77")));
  EXPECT_EQ(Resume("").evaluations, 21);
}

TEST_F(Inheritance, AListIsFilledInEntryByEntry) {
  const std::string second = " variable { name: 'b' lower: 0 } stop { generations: 1 }";
  Resume("variable { name: 'a' lower: -3 upper: 4 }" + second);
  EXPECT_THAT(After("variable { name: 'a' upper: 4 }" + second), HasSubstr("lower: -3"));
  EXPECT_TRUE(Refuses([&] { Resume("variable { name: 'a' upper: 5 }" + second); },
                      {"variable[0].upper: is 5 now, but 4 in"}));
  EXPECT_TRUE(Refuses([&] { Resume("variable { name: 'a' }"); }, {"variable[1]: is left out now"}));
}

TEST_F(Inheritance, AScheduleAndTheParameterEntriesAreReplacedWhole) {
  Resume(
      "stop { generations: 1 } optimizer { schedule { warmup: 9 } parameter { name: 'x' "
      "learning_rate: 0.75 } }");
  EXPECT_THAT(After("optimizer {}"), AllOf(HasSubstr("warmup: 9"), HasSubstr("0.75")));
  EXPECT_THAT(After("optimizer { schedule {} parameter { name: 'x' } }"),
              AllOf(Not(HasSubstr("warmup: 9")), Not(HasSubstr("0.75"))));
}

TEST_F(Inheritance, OnlyADefaultSpeedLimitFollowsANewRate) {
  Resume("stop { generations: 1 } optimizer { learning_rate: 0.25 clip_up {} }");
  EXPECT_THAT(After("optimizer { learning_rate: 4 }"), HasSubstr("max_speed: 8\n"));
  Resume("stop { generations: 2 } optimizer { clip_up { max_speed: 3 } }");
  EXPECT_THAT(After("optimizer { learning_rate: 1 }"), HasSubstr("max_speed: 3\n"));
}

TEST_F(Inheritance, ThreadsStayWithinWhatThreadCountSays) {
  Resume("threads: 7 stop { generations: 1 }");
  EXPECT_THAT(After(""), HasSubstr("threads: 0\n"));
}

TEST_F(Inheritance, AConflictIsNamedBeforeWhatFollowsFromIt) {
  Resume("ars {} population: 8 stop { generations: 1 }");
  EXPECT_TRUE(Refuses([&] { Resume("population: 4"); }, {"population: is 4 now, but 8 in"}));
  EXPECT_TRUE(Refuses([&] { Resume("cma_es {}"); }, {"cma_es: is given now, but ars in"}));
}

TEST_F(Inheritance, ADamagedCheckpointGivesWayToTheOneBefore) {
  Resume("seed: 4 stop { generations: 2 } checkpoint { every_generations: 1 }");
  WriteFile(folder_ / "run/generation-000000002.ckpt", "");
  EXPECT_THAT(After(""), HasSubstr("seed: 4\n"));
}

}  // namespace
}  // namespace saltus::test::inheritance_test
