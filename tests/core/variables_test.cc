

#include <atomic>
#include <cmath>
#include <numeric>

#include "base/src/portable_math.h"
#include "core/src/space/axis.h"
#include "tasks/src/control/environments.h"
#include "tasks/src/functions/functions.h"
#include "tests/support/strategies.h"
#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::variables_test {
namespace {

using Doubles = std::vector<double>;
using Point = std::span<const double>;
using internal::Axis;
using internal::Range;
using internal::Sphere;
using testing::DoubleNear;
using testing::Each;

const std::string kMixed = R"(
    variable { name: "shift" lower: -3 upper: 5 }
    variable { name: "rate" lower: 1e-6 upper: 1 log: true }
    variable { name: "layers" lower: 1 upper: 20 integer: true start: 15 }
    variable { name: "pinned" lower: 0.1 upper: 0.1 }
    variable { name: "kind" choice: ["a", "b", "c", "d"] start: "d" }
    variable { name: "width" lower: 1 upper: 1000 integer: true log: true } )";

// Lowest at 2, 0.02, 7, 0.1, "b", 12.
double Mixed(Point x) {
  return std::pow(x[0] - 2, 2) + std::pow(std::log10(x[1] / 0.02), 2) + std::pow(x[2] - 7, 2) / 4 +
         std::array{2, 0, 1, 3}.at(static_cast<std::size_t>(x[4])) + std::abs(std::log(x[5] / 12));
}

bool IsMixedPoint(Point x) {
  const auto whole = [](double value, double lower, double upper) {
    return value == std::round(value) && value >= lower && value <= upper;
  };
  return x[0] >= -3 && x[0] <= 5 && x[1] >= 1e-6 && x[1] <= 1 && whole(x[2], 1, 20) &&
         x[3] == 0.1 && whole(x[4], 0, 3) && whole(x[5], 1, 1000);
}

TEST(Axis, IsStraightInsideAndTurnsSmoothlyAtItsBounds) {
  const Axis axis({.lower = 10, .upper = 30}, 1);
  EXPECT_DOUBLE_EQ(axis.Decode(0.25), 15);
  // The parabola (u + 0.05)^2 / 0.2, its mirror image, and the period of 2.2.
  EXPECT_DOUBLE_EQ(axis.Decode(-0.05), 10);
  EXPECT_DOUBLE_EQ(axis.Decode(0), 10.25);
  EXPECT_DOUBLE_EQ(axis.Decode(-0.1), 10.25);
  EXPECT_DOUBLE_EQ(axis.Decode(1.05), 30);
  EXPECT_NEAR(axis.Decode(1.35), 25, 1e-13);
  EXPECT_NEAR(axis.Decode(0.25 - 22), 15, 1e-12);
  EXPECT_DOUBLE_EQ(Axis({.lower = 1e-4, .upper = 1, .log = true}, 1).Decode(0.5), 0.01);
  EXPECT_DOUBLE_EQ(Axis({.lower = 1}, 0.6).Decode(-5), 6.8);
}

TEST(Axis, EachIntegerGetsAnEqualStretch) {
  const Axis axis({.lower = 1, .upper = 4, .integer = true}, 1);
  EXPECT_THAT((Doubles{axis.Decode(0.24), axis.Decode(0.26), axis.Decode(0.76), axis.Decode(1.26)}),
              testing::ElementsAre(1, 2, 4, 3));
  const auto gaps = [&](double u) {
    return Doubles{axis.GapsAround(u).below, axis.GapsAround(u).above};
  };
  EXPECT_THAT(gaps(0.3), testing::Pointwise(DoubleNear(1e-15), {0.05, 0.2}));
  EXPECT_THAT(gaps(-0.3), testing::Pointwise(DoubleNear(1e-15), {0.2, 0.05}));
  EXPECT_THAT(gaps(0.1), testing::Pointwise(DoubleNear(1e-15), {0.35, 0.15}));
}

TEST(Axis, AnyCoordinateGivesAValueOfTheRangeThatEncodesBack) {
  const std::vector<float> random = RandomFloats(30000, 1);
  for (std::size_t i = 0; i < random.size(); i += 3) {
    Range range{.log = i % 2 == 0, .integer = i % 5 == 0};
    const double lower = range.log ? std::pow(1e4, random[i] + 1) : 1e3 * random[i];
    if (i % 7 != 0 || range.integer) range.lower = range.integer ? std::round(lower) : lower;
    if (i % 11 != 0) range.upper = std::ceil(lower + std::pow(1e3, random[i + 1]));
    const Axis axis(range, 0.3);
    const double value = axis.Decode(std::pow(5 * random[i + 2], 3) / 5);
    ASSERT_EQ(internal::BrokenStartRule(range, value), "") << i;
    if (range.upper - range.lower > 1e-6 * std::abs(lower)) {
      ASSERT_EQ(internal::BrokenStartRule({range.lower, range.upper}, axis.As<float>(value)), "")
          << i;
    }
    // A start on a bound moves in by 5e-5 of the range.
    const double scale = std::abs(value) + (axis.bounded() ? range.upper - range.lower : 1);
    ASSERT_NEAR(axis.Decode(axis.Encode(value)), value, (range.integer ? 1e-13 : 1e-3) * scale)
        << i;
  }
}

TEST(Exp, AgreesWithTheCLibrary) {
  for (const float x : RandomFloats(2000, 1))
    EXPECT_NEAR(internal::Exp(700.0 * x) / std::exp(700.0 * x), 1, 1e-15);
}

std::vector<std::string> BoundedStrategies() {
  std::vector<std::string> strategies = kEveryFunctionStrategy;
  std::erase(strategies, "open_es { low_rank: 2 }");
  std::erase(strategies, "open_es { noise: SIGNS }");  // It takes no integers.
  return strategies;
}

class EveryStrategyInBounds : public testing::TestWithParam<std::string> {
 protected:
  static Config With(const std::string& more) { return ParseConfig(GetParam() + " " + more); }
};

TEST_P(EveryStrategyInBounds, TendsToTheCornerFromTheOppositeOne) {
  std::atomic<bool> inside = true;
  const auto f = [&](std::span<const float> x) {
    for (const double value : x) inside = inside && value >= 2.1 && value <= 3.1;
    return Sphere(x);
  };
  // Neither bound is a float.
  const auto result = Minimize(f, std::vector<float>(3, 3.1F), With("stop { generations: 500 }"),
                               {.lower = {2.1}, .upper = {3.1, 3.1, 3.1}});
  EXPECT_TRUE(inside);
  EXPECT_THAT(result.best, Each(testing::FloatNear(2.1, 0.002)));
  EXPECT_THAT(result.mean, Each(testing::FloatNear(2.1, 0.05)));
  EXPECT_EQ(Sphere(result.best), result.best_fitness);
}

TEST_P(EveryStrategyInBounds, ScoresOnlyValuesOfAMixedProblemAndFindsItsIntegers) {
  std::atomic<bool> valid = true;
  const auto f = [&](Point x) { return valid = valid && IsMixedPoint(x), Mixed(x); };
  const auto result = Minimize(f, Doubles(), With(kMixed));
  EXPECT_TRUE(valid);
  EXPECT_TRUE(IsMixedPoint(result.mean));
  EXPECT_EQ(Mixed(result.best), result.best_fitness);
  EXPECT_THAT(result.best, testing::ElementsAre(DoubleNear(2, 0.3), DoubleNear(0.02, 0.02), 7, 0.1,
                                                1, DoubleNear(12, 1)));
}

TEST_P(EveryStrategyInBounds, TheStartComesFirstAndIsNeverBeatenByWorse) {
  const Doubles start = {0.123456789012345, 1.0 / 3};
  std::vector<Ticket> tickets;
  const auto needle = [&](Point x, const Context& context) {
    tickets.push_back(context.ticket);
    return Doubles(x.begin(), x.end()) == start ? -1 : Sphere(x);
  };
  const auto result = Minimize(
      needle, start, With("threads: 1 population: 6 stop { evaluations: 18 }"), {.lower = {0}});
  // Under noise, no single result can be the best.
  EXPECT_EQ(result.best == start, !IsNoisy(GetParam()));
  EXPECT_EQ(result.best_fitness == -1, !IsNoisy(GetParam()));
  EXPECT_EQ(tickets.front(), (Ticket{-1, 0}));
  EXPECT_EQ(result.evaluations, std::ssize(tickets));
  // Only the modes for a function have generations of other sizes.
  EXPECT_THAT(result.evaluations,
              testing::AllOf(testing::Ge(13), testing::Le(TrainsNetworks(GetParam()) ? 13 : 18)));
}

TEST_P(EveryStrategyInBounds, ResumesAndRanksAndSamplersAgree) {
  const TemporaryFolder folder;
  const auto until = [&](int generations) {
    return With(kMixed + "stop { generations: " + std::to_string(generations) + "}");
  };
  const auto whole = Minimize(Mixed, Doubles(), until(30));
  // A noisy run that reaches its limit pays for an estimate, so it is stopped short of that.
  const auto stop = [](const Report& report) {
    return report.generation == 11 ? Verdict::kStop : Verdict::kContinue;
  };
  Minimize(Mixed, Doubles(), until(IsNoisy(GetParam()) ? 30 : 11),
           {.folder = folder / "run", .observers = {stop}});
  OnRanks(3, [&](const Ranks& ranks) {
    const auto parted = Minimize(Mixed, Doubles(), until(30),
                                 {.folder = folder / "run", .resume = true, .ranks = ranks});
    EXPECT_EQ(std::tie(parted.mean, parted.best, parted.evaluations),
              std::tie(whole.mean, whole.best, whole.evaluations));
  });

  const Engine engine(until(1), Doubles());
  engine.Save(folder / "s.ckpt");
  const Sampler sampler = Sampler::Load(folder / "s.ckpt");
  Doubles expected(6);
  Doubles sampled(6);
  const Ticket last = engine.Ask().back();
  const std::int64_t allocations = Allocations();
  engine.Sample(last, expected);
  sampler.Sample(last, sampled);
  EXPECT_EQ(Allocations(), allocations);
  EXPECT_EQ(sampled, expected);
  EXPECT_TRUE(IsMixedPoint(sampled));
}

INSTANTIATE_TEST_SUITE_P(, EveryStrategyInBounds, testing::ValuesIn(BoundedStrategies()));

TEST(Variables, TheDefaultReachesTheOptimumOfAMixedProblemOnEverySeed) {
  for (int seed = 0; seed < 20; ++seed) {
    const auto result =
        Minimize(Mixed, Doubles(), ParseConfig(kMixed + "seed: " + std::to_string(seed)));
    EXPECT_THAT(result.best,
                testing::ElementsAre(DoubleNear(2, 1e-5), DoubleNear(0.02, 1e-6), 7, 0.1, 1, 12))
        << seed;
    EXPECT_EQ(result.stop_reason, StopReason::kConverged);
  }
}

TEST(Variables, AnIntegerMovesEvenWithATinySigma) {
  for (const char* strategy : {"cma_es", "open_es", "pgpe", "snes"}) {
    const Config config =
        ParseConfig(std::string(strategy) + R"({ sigma: 1e-4 } stop { flat_generations: 0 }
        variable { name: "n" lower: 0 upper: 9 start: 8 integer: true })");
    EXPECT_EQ(Minimize([](Point x) { return std::abs(x[0] - 3); }, Doubles(), config).best[0], 3)
        << strategy;
  }
}

TEST(Variables, OneWithATensorsNameBoundsAllItsValues) {
  const Config config = ParseConfig(R"(cma_es {} stop { generations: 5 } task { control {} }
      variable { name: "layers.0.weight" lower: -0.6 upper: 0.6 })");
  const auto result = Train([] { return std::make_unique<internal::CartPole>(); }, config);
  EXPECT_THAT(result.policy.weights().first(8), Each(testing::FloatNear(0, 0.6)));
}

TEST(Variables, ARunStartsFromTheExactBestOfAnother) {
  const TemporaryFolder folder;
  const auto first = Minimize(Mixed, Doubles(), ParseConfig(kMixed), {.folder = folder / "a"});
  Config config = ParseConfig(kMixed + "stop { generations: 1 }");
  config.Set("start_weights", (folder / "a/best.safetensors").string());
  EXPECT_EQ(Minimize(Mixed, Doubles(), config).best, first.best);
}

TEST(Variables, MistakesAreRefusedByName) {
  const auto refuses = [](const std::string& fields, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses([&] { ParseConfig("\nvariable { name: 'gain' " + fields + "}"); }, words));
  };
  refuses("lower: 2 upper: 1", {"line 2", "variable[0].lower = 2", "\"gain\"", "above upper"});
  refuses("lower: 0 upper: 1 start: 2", {"start = 2", "\"gain\"", "0 to 1"});
  refuses("lower: 0 log: true", {"lower = 0", "above 0"});
  refuses("upper: 2.5 integer: true", {"upper = 2.5", "whole"});
  refuses("start: 2.5 integer: true", {"start = 2.5", "whole"});
  refuses("lower: nan", {"lower", "finite"});
  refuses("choice: ['a', 'a']", {"twice"});
  refuses("choice: 'a' lower: 0", {"cannot be combined"});
  refuses("choice: 'a' start: 'b'", {"\"b\"", "not among"});
  refuses("choice: ['1', '2', '4'] start: 2", {"index or a choice"});
  refuses("start: '1'", {"without quotes"});
  refuses("} variable { name: 'gain'", {"variable[1].name", "earlier"});
  refuses("} variable {", {"variable[1]", "needs a name"});
}

TEST(Variables, WhatCannotBeCombinedIsRefused) {
  const auto refuses = [](const std::string& config, const RunOptions& options,
                          std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses(
        [&] {
          Minimize(Sphere, Doubles{1, 2}, ParseConfig(config), options);
        },
        words));
  };
  refuses("", {.lower = {0, 3}}, {"\"x\"[1] is 2", "3 to inf"});
  refuses("", {.lower = {0, 3}, .upper = {2}}, {"\"x\"[1]", "lower is above upper"});
  refuses("", {.upper = {5, 5, 5}}, {"upper has 3 values"});
  refuses("", {.lower = {INFINITY}}, {"magnitude"});
  refuses("", {.lower = {1, 2}, .upper = {1, 2}}, {"nothing to search"});
  refuses("optimizer { weight_decay: 0.1 }", {.lower = {0}}, {"weight_decay = 0.1", "bounds"});
  refuses("open_es { low_rank: 1 }", {.lower = {0}}, {"low_rank", "bounds"});
  refuses("variable { name: 'a' }", {}, {"1 entries", "2 values"});
  refuses("variable { name: 'a' } variable { name: 'b' upper: 1 }", {}, {"\"b\" is 2"});
  refuses("variable { name: 'x' }", {.lower = {0}}, {"once"});

  const TemporaryFolder folder;
  Minimize(Sphere, Doubles{1, 2}, Config(), {.folder = folder / "run", .lower = {0}});
  refuses("", {.folder = folder / "run", .resume = true, .lower = {-1}},
          {"lower and upper cannot change"});
}

}  // namespace
}  // namespace saltus::test::variables_test
