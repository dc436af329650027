#include <cmath>
#include <limits>

#include "core/src/strategies/shaping.h"
#include "tests/support/support.h"

namespace saltus::test::open_es_test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr double kHuge = std::numeric_limits<double>::max();

std::vector<double> Shaped(void (*shape)(std::span<const double>, std::span<double>),
                           const std::vector<double>& fitness) {
  std::vector<double> weights(fitness.size(), NAN);
  shape(fitness, weights);
  return weights;
}

auto Near(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-12), expected); }

TEST(Shaping, MatchesHandCalculations) {
  EXPECT_THAT(Shaped(internal::CenterRanks, {0, 0, 0, 1}),
              Near({-1.0 / 6, -1.0 / 6, -1.0 / 6, 0.5}));
  EXPECT_THAT(Shaped(internal::CenterValues, {1, NAN, 4, 2}), Near({-1, -1, 2, 0}));
  EXPECT_THAT(Shaped(internal::ZScores, {8, 12, 12, NAN}), Near({-1, 1, 1, -1}));
  EXPECT_THAT(Shaped(internal::ZScores, {kHuge, -kHuge}), Near({1, -1}));
  EXPECT_THAT(Shaped(internal::ZScores, {5e-324, 0}), Near({1, -1}));
}

TEST(Shaping, AFlatGenerationGetsExactZeros) {
  for (const auto shape : {internal::CenterRanks, internal::CenterValues, internal::ZScores}) {
    EXPECT_THAT(Shaped(shape, std::vector(7, 0.1)), testing::Each(0.0));
  }
}

// With SGD at rate 1 the mean moves by sum(f z) / (N sigma), which shows the weights f.
TEST(OpenEs, MinimisingRanksFailuresLast) {
  Engine engine(ParseConfig("goal: MINIMIZE population: 4 open_es { sigma: 0.5 mirrored: false } "
                            "optimizer { learning_rate: 1 sgd {} }"),
                std::vector<float>(5));
  const std::array<double, 4> ranks = {1.0 / 6, -1.0 / 3, 0.5, -1.0 / 3};
  std::vector<double> expected(5);
  for (const Ticket ticket : engine.Ask()) {
    const std::vector<float> x = CandidateOf(engine, ticket);
    for (std::size_t i = 0; i < 5; ++i)
      expected[i] += ranks[ticket.member] * (x[i] / 0.5) / (4 * 0.5);
  }
  const Report report = TellAndUpdate(engine, {3, NAN, 1, INFINITY});
  EXPECT_THAT(MeanOf(engine), Pointwise(DoubleNear(1e-6), expected));
  EXPECT_EQ(report.best_ever, 1);
  EXPECT_EQ(report.fitness_mean, 2);
  EXPECT_EQ(report.failures, 2);
}

TEST(OpenEs, EstimatesTheGradientOfAQuadratic) {
  for (const std::string mirrored : {"true", "false"}) {
    Engine engine(
        ParseConfig("goal: MINIMIZE population: 40000 optimizer { learning_rate: 1 sgd {} } "
                    "open_es { sigma: 0.05 shaping: NONE mirrored: " +
                    mirrored + "}"),
        std::vector<float>{1, -2, 0.5});
    for (const Ticket ticket : engine.Ask()) {
      const std::vector<float> x = CandidateOf(engine, ticket);
      engine.Tell(ticket, 100 + x[0] * x[0] + 0.5 * x[1] * x[1] + 3 * x[2] * x[2] + x[0] * x[1]);
    }
    engine.Update();
    // The gradient is (0, -1, 3), and the estimate's standard error is at most 0.031.
    EXPECT_THAT(MeanOf(engine), Pointwise(DoubleNear(0.1), std::vector{1.0, -1.0, -2.5}))
        << mirrored;
  }
}

TEST(OpenEs, MirroredPairsAreOppositeAndEveryDrawIsNew) {
  Engine engine(ParseConfig("population: 4"), std::vector<float>(40));
  const std::vector<float> first = CandidateOf(engine, {0, 0});
  std::vector<float> second = CandidateOf(engine, {0, 1});
  for (float& value : second) value = -value;
  EXPECT_EQ(first, second);
  EXPECT_NE(first, CandidateOf(engine, {0, 2}));
  TellAndUpdate(engine, {0, 0, 0, 0});
  EXPECT_THAT(MeanOf(engine), testing::Each(0.0F));
  EXPECT_NE(first, CandidateOf(engine, {1, 0}));
}

TEST(OpenEs, DecayShrinksWeightsUnderEitherGoal) {
  for (const std::string goal : {"MAXIMIZE", "MINIMIZE"}) {
    Engine engine(
        ParseConfig(
            "population: 2 optimizer { learning_rate: 0.1 weight_decay: 0.5 sgd {} } goal: " +
            goal),
        std::vector<float>{2});
    EXPECT_EQ(TellAndUpdate(engine, {7, 7}).stop_reason, StopReason::kNone);
    EXPECT_FLOAT_EQ(MeanOf(engine)[0], 1.9F);
  }
}

TEST(OpenEs, HugeFitnessOverflowsNothing) {
  for (const std::string shaping : {"CENTERED_RANKS", "Z_SCORE", "NONE"}) {
    Engine engine(ParseConfig("population: 4 open_es { shaping: " + shaping + "}"),
                  std::vector<float>{1});
    const Report report = TellAndUpdate(engine, {kHuge, kHuge, kHuge, -kHuge});
    EXPECT_DOUBLE_EQ(report.fitness_mean, kHuge / 2);
    EXPECT_EQ(report.best_ever, kHuge);
    EXPECT_EQ(report.stop_reason, shaping == "NONE" ? StopReason::kDiverged : StopReason::kNone);
    EXPECT_NEAR(MeanOf(engine)[0], 1, 0.011);
  }
}

TEST(OpenEs, AStepThatWouldOverflowIsNotTaken) {
  Engine engine(
      ParseConfig(
          "population: 2 open_es { shaping: NONE } optimizer { learning_rate: 1e30 sgd {} }"),
      std::vector<float>{1});
  const std::vector<float> best = CandidateOf(engine, {0, 0});
  EXPECT_EQ(TellAndUpdate(engine, {1e12, 0}).stop_reason, StopReason::kDiverged);
  EXPECT_EQ(MeanOf(engine)[0], 1);
  std::vector<float> kept(1);
  engine.Best(kept);
  EXPECT_EQ(kept, best);
}

TEST(OpenEs, AMeanThatOutgrowsSigmaHasDivergedAndLeavesNoVelocity) {
  Engine engine(ParseConfig("population: 2 optimizer { learning_rate: 1e9 sgd { momentum: 0.9 } }"),
                std::vector<float>{1});
  EXPECT_EQ(TellAndUpdate(engine, {1, 0}).stop_reason, StopReason::kDiverged);
  EXPECT_EQ(TellAndUpdate(engine, {0, 0}).stop_reason, StopReason::kNone);
  EXPECT_EQ(MeanOf(engine)[0], 1);
}

TEST(OpenEs, RefusesASigmaThatCannotChangeAFloat) {
  EXPECT_TRUE(Refuses(
      [] {
        Engine(Config(), std::vector<double>{0, 1e9});
      },
      {"open_es.sigma = 0.1", "\"x\"[1]", "too small"}));
}

}  // namespace
}  // namespace saltus::test::open_es_test
