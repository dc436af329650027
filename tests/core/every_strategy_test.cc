#include <cmath>
#include <optional>

#include "tasks/src/control/environments.h"
#include "tasks/src/functions/functions.h"
#include "tests/support/collectors.h"
#include "tests/support/support.h"

namespace saltus::test::every_strategy_test {
namespace {

using internal::Sphere;

class EveryStrategy : public testing::TestWithParam<std::string> {
 protected:
  static Config With(const std::string& more) { return ParseConfig(GetParam() + " " + more); }

  // The bytes of a function's weights and a policy's.
  static std::string Weights(int threads) {
    const TemporaryFolder folder;
    const std::string common =
        "seed: 0 population: 38 stop { generations: 4 } threads: " + std::to_string(threads);
    MinimizeAny(internal::Rastrigin, RandomFloats(GetParam() == "cma_es {}" ? 203 : 4133, 1),
                With(common), {.folder = folder / "a"});
    if (!TrainsNetworks(GetParam())) {
      Minimize(internal::Rastrigin, RandomFloats(3, 1), With("stop { evaluations: 400 }"),
               {.folder = folder / "b"});
      return ReadFile(folder / "a/weights.safetensors") + ReadFile(folder / "b/evaluations.csv");
    }
    TrainAny(
        [] { return std::make_unique<internal::CartPole>(); },
        With(common + " task { control { episodes: 7 network { hidden: [11] normalize: true } } }"),
        {.folder = folder / "b"});
    return ReadFile(folder / "a/weights.safetensors") + ReadFile(folder / "b/weights.safetensors") +
           MembersIn(folder / "a") + MembersIn(folder / "b");
  }
};

TEST_P(EveryStrategy, DescendsASphereEvenInDimensionOne) {
  for (const std::size_t dimension : {1, 10}) {
    const auto result =
        Minimize(Sphere, std::vector<float>(dimension, 1), With("stop { generations: 400 }"));
    EXPECT_LT(Sphere(result.mean), 0.01) << dimension;
    EXPECT_EQ(Sphere(result.best), result.best_fitness);
  }
}

class AnyStrategy : public EveryStrategy {};

TEST_P(AnyStrategy, GivesTheSameBytesOnAnyThreadsAndFmaTarget) {
  const std::string expected = Weights(1);
  EXPECT_TRUE(Weights(2) == expected);
  EXPECT_TRUE(Weights(3) == expected);
  OnEveryFmaTarget([&] { EXPECT_TRUE(Weights(2) == expected); });
}

TEST_P(EveryStrategy, MaximisingTheNegativeIsMinimising) {
  const Config config = With("stop { generations: 20 }");
  const auto low = Minimize(Sphere, RandomFloats(5, 1), config);
  const auto high =
      Maximize([](std::span<const float> x) { return -Sphere(x); }, RandomFloats(5, 1), config);
  EXPECT_EQ(low.mean, high.mean);
  EXPECT_EQ(low.best, high.best);
  EXPECT_EQ(low.best_fitness, -high.best_fitness);
}

TEST_P(EveryStrategy, AskAndTellFollowsTheRunLoop) {
  const Config config = With("goal: MINIMIZE stop { generations: 10 }");
  Engine engine(config, RandomFloats(70, 1));
  while (!engine.stopped()) {
    for (const Ticket ticket : engine.Ask())
      engine.Tell(ticket, Sphere(CandidateOf(engine, ticket)));
    engine.Update();
  }
  // Only a run scores the start, and a surrogate would learn from that result.
  const auto without_start = [](std::span<const float> x, const Context& context) -> double {
    return context.ticket.generation < 0 ? NAN : Sphere(x);
  };
  EXPECT_EQ(MeanOf(engine), Minimize(without_start, RandomFloats(70, 1), config).mean);
}

TEST_P(EveryStrategy, LearnsDespiteFailedEvaluations) {
  const auto unreliable = [](std::span<const float> x, const Context& context) -> double {
    return context.seed % 10 != 0
               ? Sphere(x)
               : std::array<double, 3>{NAN, INFINITY, -INFINITY}[context.seed % 3];
  };
  const auto result =
      Minimize(unreliable, std::vector<float>(4, 1), With("stop { generations: 400 }"));
  const auto count = static_cast<double>(result.evaluations);
  EXPECT_NEAR(static_cast<double>(result.failures) / count, 0.1, 3 * std::sqrt(0.1 * 0.9 / count));
  EXPECT_LT(Sphere(result.mean), 0.05);
  EXPECT_EQ(Sphere(result.best), result.best_fitness);
}

TEST_P(EveryStrategy, AllBitsOfTheSeedCount) {
  const auto first = [](const std::string& seed) {
    // With fewer variables, a surrogate begins along the axes.
    return CandidateOf(Engine(With("seed: " + seed), std::vector<float>(70)), {0, 0});
  };
  EXPECT_EQ(first("0"), first("0"));
  EXPECT_NE(first("0"), first("1"));
  EXPECT_NE(first("0"), first("9223372036854775808"));
}

INSTANTIATE_TEST_SUITE_P(, EveryStrategy, testing::ValuesIn(kEveryFunctionStrategy));
INSTANTIATE_TEST_SUITE_P(, AnyStrategy, testing::ValuesIn(EveryStrategyAndCollector()));

}  // namespace
}  // namespace saltus::test::every_strategy_test
