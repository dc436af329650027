// Values that change: by schedule, between steps, and for a user's rule.

#include <cmath>

#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::values_test {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

// How far one weight moves on a gradient.
float Move(Optimizer& optimizer, float gradient = 1, const std::string& name = "w") {
  Floats w = {0};
  optimizer.Update(name, w, Floats{gradient});
  return -w[0];
}

TEST(Schedule, GivesHandCalculatedRatesAndSigmas) {
  const std::vector<std::pair<std::string, Floats>> cases = {
      {"warmup: 4", {0.25, 0.5, 0.75, 1, 1, 1}},
      {"warmup: 2 kind: LINEAR steps: 2 factor: 0.5", {0.5, 1, 1, 0.75, 0.5, 0.5}},
      {"kind: COSINE steps: 3 factor: 0.2", {1, 0.8, 0.4, 0.2, 0.2, 0.2}},
      {"kind: EXPONENTIAL steps: 2 factor: 0.25", {1, 0.5, 0.25, 0.125, 0.0625, 0.03125}},
      {"kind: STEP steps: 2 factor: 0.1", {1, 1, 0.1, 0.1, 0.01, 0.01}}};
  for (const auto& [schedule, factors] : cases) {
    Optimizer optimizer = Make("learning_rate: 1 sgd {} schedule {" + schedule + "}");
    const std::string frozen = " population: 2 optimizer { learning_rate: 0 }";
    Config config = ParseConfig("open_es { sigma: 2 }" + frozen);
    config.Set("open_es.schedule", schedule);
    Engine scheduled(config, Floats{0});
    Engine unit(ParseConfig("open_es { sigma: 1 }" + frozen), Floats{0});
    for (const float factor : factors) {
      EXPECT_FLOAT_EQ(Move(optimizer), factor) << schedule;
      EXPECT_FLOAT_EQ(CandidateOf(scheduled, scheduled.Ask()[0])[0],
                      2 * factor * CandidateOf(unit, unit.Ask()[0])[0]);
      EXPECT_FLOAT_EQ(TellAndUpdate(scheduled, {0, 1}).sigma, 2 * factor) << schedule;
      TellAndUpdate(unit, {0, 1});
    }
  }
}

TEST(Schedule, TheGradientUsesItsGenerationsSigma) {
  Engine engine(ParseConfig("population: 2 open_es { sigma: 1 schedule { warmup: 4 } } optimizer { "
                            "learning_rate: 1 sgd {} }"),
                Floats{0});
  const float z = CandidateOf(engine, {0, 0})[0] / 0.25F;
  TellAndUpdate(engine, {1, 0});
  EXPECT_FLOAT_EQ(MeanOf(engine)[0], z / (2 * 0.25F));
}

TEST(Schedule, AVanishingSigmaEndsTheRunAsConverged) {
  Engine engine(
      ParseConfig(
          "population: 2 open_es { sigma: 1 schedule { kind: STEP steps: 1 factor: 1e-4 } }"),
      Floats{0});
  while (!engine.stopped()) TellAndUpdate(engine, {0, 1});
  EXPECT_EQ(ToString(engine.stop_reason()), "converged");
  EXPECT_EQ(engine.report().generation, 4);
}

TEST(Schedule, AnEntryCanSwitchItOff) {
  Optimizer optimizer = Make(
      "learning_rate: 1 sgd {} schedule { kind: LINEAR steps: 1 } parameter { name: 'b' schedule { "
      "kind: CONSTANT } }");
  EXPECT_THAT(
      (Floats{Move(optimizer), Move(optimizer), Move(optimizer, 1, "b"), Move(optimizer, 1, "b")}),
      ElementsAre(1, 0, 1, 1));
}

TEST(Values, ChangeBetweenStepsWithTheStateKept) {
  Optimizer optimizer = Make("learning_rate: 1 sgd {}");
  EXPECT_EQ(Move(optimizer, 8), 8);
  optimizer.Set("optimizer.sgd.momentum", "0.5");
  EXPECT_EQ(Move(optimizer, 4), 4);
  optimizer.Set("optimizer.learning_rate", "10");
  EXPECT_EQ(Move(optimizer, 1), 30);
  optimizer.Set("optimizer.sgd.momentum", "0");
  const TemporaryFolder folder;
  optimizer.Save(folder / "state");
  optimizer = Optimizer::Load(folder / "state");
  EXPECT_EQ(Move(optimizer, 2), 20);
  optimizer.Configure(ParseConfig("optimizer { learning_rate: 1 sgd { momentum: 0.25 } }"));
  EXPECT_EQ(Move(optimizer, 0), 0.5);
}

TEST(Values, ARefusedChangeChangesNothing) {
  Optimizer optimizer =
      Make("learning_rate: 1 sgd { momentum: 0.5 nesterov: true } parameter { name: 'w' }");
  EXPECT_EQ(Move(optimizer), 1.5);
  EXPECT_TRUE(Refuses([&] { optimizer.Set("optimizer.adam", "{}"); }, {"from sgd to adam"}));
  EXPECT_TRUE(Refuses([&] { optimizer.Set("optimizer.velocity_type", "FLOAT16"); },
                      {"velocity_type", "\"w\""}));
  EXPECT_TRUE(
      Refuses([&] { optimizer.Set("optimizer.parameter[0].sgd.momentum", "0"); }, {"nesterov"}));
  EXPECT_TRUE(Refuses([&] { optimizer.Set("seed", "1"); }, {"optimizer.learning_rate"}));
  EXPECT_EQ(Move(optimizer), 1.75);
}

TEST(Values, WhatWouldHaveNoEffectIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"sgd {} velocity_type: FLOAT16", "keeps no velocity"},
      {"velocity_scale: 8", "without velocity_type"},
      {"schedule { kind: COSINE }", "needs steps"},
      {"schedule { kind: STEP steps: 3 }", "needs a factor"},
      {"schedule { steps: 3 }", "no kind of decay"},
      {"parameter { name: 'a' loss_scale: 2 }", "cannot be set inside"},
      {"custom {}", "needs the name"},
      {"custom { name: 'absent' }", "test_rule"},
      {"custom { name: 'test_rule' setting { name: 'decai' value: 1 } }", "settings: decay"},
      {"custom { name: 'test_rule' setting { name: 'decay' } }", "needs a name and a value"},
      {"custom { name: 'test_rule' setting [{ name: 'decay' value: 1 }, { name: 'decay' value: 0 "
       "}] }",
       "twice"},
      {"custom { name: 'test_rule' } parameter { name: 'a' custom { setting { name: 'decay' value: "
       "2 } } }",
       "at most 1"},
      {"parameter { name: 'b*' }", "matches no tensor"},
      {"clip { name: ['a', 'c'] }", "clip[0].name[1] = \"c\": matches no tensor"},
      {"clip {} clip { name: 'a' }", "clip[1]: is empty"}};
  Floats w(1);
  for (const auto& row : cases)
    EXPECT_TRUE(Refuses([&] { Make(row.first).Declare({{"a", w}}); }, {row.second}));
  EXPECT_TRUE(
      Refuses([] { ParseConfig("open_es { schedule { kind: LINEAR steps: 9 } }"); }, {"above 0"}));
}

TEST(Clipping, ScalesEachGroupByItsJointNorm) {
  Optimizer optimizer = Make(
      "learning_rate: 1 sgd {} clip { max_norm: 1 name: 'a*' } clip { max_norm: 10 name: ['a1', "
      "'b'] }");
  Floats w(4);
  optimizer.Step({{"a1", {w.data(), 1}, Floats{3}},
                  {"a2", {&w[1], 1}, Floats{4}},
                  {"b", {&w[2], 1}, Floats{7}},
                  {"c", {&w[3], 1}, Floats{99}}});
  EXPECT_THAT(w, ElementsAre(FloatEq(-0.6F), FloatEq(-0.8F), -7, -99));
}

TEST(Accumulation, SumsOrAveragesAndLosesNothingOnARefusal) {
  for (const auto& [reduction, expected] : {std::pair{"SUM", -14.0F}, std::pair{"MEAN", -3.5F}}) {
    Optimizer optimizer = Make(std::string("learning_rate: 1 sgd {} reduction: ") + reduction);
    Floats w = {0};
    EXPECT_TRUE(Refuses([&] { optimizer.StepAccumulated({{"w", w}}); }, {"no accumulated"}));
    optimizer.Accumulate({{"w", Floats{100}}});
    optimizer.DiscardAccumulated();
    optimizer.Accumulate({{"w", Floats{2}}});
    optimizer.Accumulate({{"w", Floats{4}}}, 3);
    EXPECT_TRUE(Refuses(
        [&] {
          optimizer.Accumulate({{"w", Floats{1}}, {"x", Floats{NAN}}});
        },
        {"nan"}));
    EXPECT_TRUE(Refuses([&] { optimizer.Accumulate({{"w", Floats{1}}}, -1); }, {"weight = -1"}));
    EXPECT_TRUE(Refuses([&] { optimizer.Accumulate({{"w", Floats{1, 1}}}); }, {"size 2"}));
    EXPECT_TRUE(Refuses([&] { Move(optimizer); }, {"StepAccumulated"}));
    optimizer.StepAccumulated({{"w", w}});
    EXPECT_EQ(w[0], expected);
    EXPECT_EQ(Move(optimizer), 1);
  }
}

TEST(CustomRule, GetsItsSettingsForEachName) {
  Optimizer optimizer = Make(
      "learning_rate: 1 custom { name: 'test_rule' setting { name: 'decay' value: 0.25 } } "
      "parameter { name: 'b' custom { setting { name: 'decay' value: 1 } } }");
  Move(optimizer);
  Move(optimizer, 1, "b");
  EXPECT_FLOAT_EQ(Move(optimizer), 1.25 / std::pow(2, 0.1));
  EXPECT_FLOAT_EQ(Move(optimizer, 1, "b"), 2 / std::pow(2, 0.1));
}

TEST(CustomRule, AnUpdateThatItThrewOutOfCountsOnce) {
  RegisterRule("throws_once", {.compute_direction = [](const RuleStep& step) {
                 if (step.step == 1) step.Setting("undeclared");
               }});
  Engine engine(ParseConfig("population: 2 optimizer { custom { name: 'throws_once' } }"),
                Floats{0});
  EXPECT_THROW(TellAndUpdate(engine, {0, 1}), std::invalid_argument);
  EXPECT_EQ(MeanOf(engine)[0], 0);
  EXPECT_EQ(engine.Update().evaluations, 2);
}

TEST(Adagrad, KeepsMovingAfterItsSumWouldOverflow) {
  Optimizer optimizer = Make("learning_rate: 1 adagrad {}");
  for (int step = 0; step < 399; ++step) Move(optimizer, 1e18F);
  EXPECT_NEAR(Move(optimizer, 1e18F), 1 / std::sqrt(400), 0.005);
}

TEST(CustomRule, ABadRegistrationIsRefused) {
  const auto nothing = [](const RuleStep& /*step*/) {};
  EXPECT_TRUE(
      Refuses([&] { RegisterRule("test_rule", {.compute_direction = nothing}); }, {"already"}));
  EXPECT_TRUE(Refuses([&] { RegisterRule("other", {}); }, {"compute_direction"}));
  EXPECT_TRUE(Refuses(
      [&] {
        RegisterRule("other", {.settings = {{"a", 2, 0, 1}}, .compute_direction = nothing});
      },
      {"outside"}));
}

}  // namespace
}  // namespace saltus::test::values_test
