// Each update is worked out here in double, from its paper's formulas and the candidates alone.

#include <cmath>

#include "tests/support/strategies.h"
#include "tests/support/support.h"

namespace saltus::test::strategies_test {
namespace {

using Doubles = std::vector<double>;
using Floats = std::vector<float>;
using testing::DoubleNear;
using testing::Pointwise;

constexpr std::size_t kSize = 37;

// One generation from zero. `noise` is each candidate over sigma, which is 0.5.
struct Step {
  Step(const std::string& config, const Doubles& fitness)
      : engine(ParseConfig(config), Floats(kSize)) {
    for (const Ticket ticket : engine.Ask()) {
      const Floats candidate = CandidateOf(engine, ticket);
      for (double& value : noise.emplace_back(candidate.begin(), candidate.end())) value /= 0.5;
      // Infinity stands for a result that never came.
      if (!std::isinf(fitness[ticket.member])) engine.Tell(ticket, fitness[ticket.member]);
    }
    engine.Update();
  }

  void ExpectMean(const std::function<double(std::size_t)>& expected) const {
    const Floats mean = MeanOf(engine);
    for (std::size_t i = 0; i < kSize; ++i) EXPECT_NEAR(mean[i], expected(i), 1e-6) << i;
  }

  // The next generation's candidates show each sigma, against the noise of a search that stayed.
  void ExpectSigmas(const std::string& config, const std::function<double(std::size_t)>& expected) {
    Engine still(ParseConfig(config + " quorum: 0"), Floats(kSize));
    still.Update();
    const Floats plain = CandidateOf(still, {1, 0});
    const Floats candidate = CandidateOf(engine, {1, 0});
    const Floats mean = MeanOf(engine);
    for (std::size_t i = 0; i < kSize; ++i)
      EXPECT_NEAR(candidate[i] - mean[i], expected(i) * plain[i] / 0.5, 1e-6) << i;
  }

  Engine engine;
  std::vector<Doubles> noise;
};

TEST(Ars, StepsAlongItsBestPairsOverTheirSpread) {
  const std::string config =
      "ars { sigma: 0.5 kept: 2 } optimizer { learning_rate: 0.1 } population: 8 quorum: 0";
  OnEveryTarget([&] {
    // It keeps (1, 9) and (7, 3), whose standard deviation is the root of 10.
    const Step step(config, {6, 5, 1, 9, 0, 2, 7, 3});
    step.ExpectMean([&](std::size_t i) {
      return 0.1 * (-8 * step.noise[2][i] + 4 * step.noise[6][i]) / (2 * std::sqrt(10));
    });
  });
  // A pair with a missing half is dropped, and a failure takes the worst value: (5, 1) and (1, 5).
  const Step partial(config, {99, INFINITY, 5, NAN, 2, 2, 1, 5});
  partial.ExpectMean([&](std::size_t i) {
    return 0.1 * (4 * partial.noise[2][i] - 4 * partial.noise[6][i]) / (2 * 2);
  });
  EXPECT_THAT(MeanOf(Step(config, Doubles(8, 0.1)).engine), testing::Each(0));
  EXPECT_THAT(MeanOf(Step(config, {1, INFINITY, INFINITY, 2, 3, INFINITY, INFINITY, 4}).engine),
              testing::Each(0));
}

TEST(Pgpe, MovesTheMeanByDifferencesAndSigmaBySums) {
  const std::string config =
      "pgpe { sigma: 0.5 shaping: NONE sigma_learning_rate: 0.1 } optimizer { learning_rate: 0.1 "
      "sgd {} } population: 4";
  OnEveryTarget([&] {
    // The pairs have half-differences 2 and -1, and means 3 and 7 around a baseline of 5.
    Step step(config, {5, 1, 6, 8});
    const auto epsilon = [&](std::size_t member, std::size_t i) {
      return 0.5 * step.noise[member][i];
    };
    step.ExpectMean([&](std::size_t i) { return 0.1 * (2 * epsilon(0, i) - epsilon(2, i)) / 2; });
    int limited = 0;
    step.ExpectSigmas(config, [&](std::size_t i) {
      const auto spread = [&](std::size_t member) {
        return (std::pow(epsilon(member, i), 2) - 0.25) / 0.5;
      };
      const double free = 0.5 + 0.1 * (-2 * spread(0) + 2 * spread(2)) / 2;
      limited += static_cast<int>(std::abs(free - 0.5) > 0.1);
      return std::clamp(free, 0.4, 0.6);
    });
    EXPECT_GT(limited, 0);
  });
}

TEST(Snes, FollowsTheNaturalGradientOfItsUtilities) {
  const std::string config = "snes { sigma: 0.5 } population: 4";
  const double total = std::log(3) + std::log(1.5);
  const double first = std::log(3) / total - 0.25;
  const double second = std::log(1.5) / total - 0.25;
  const std::vector<std::pair<Doubles, Doubles>> cases = {
      {{2, 9, NAN, 4}, {-0.25, first, -0.25, second}},
      {{7, 7, 1, 0}, {0.25, 0.25, -0.25, -0.25}},
      {{3, 3, 3, 3}, {0, 0, 0, 0}}};
  for (const auto& one : cases) {
    Step step(config, one.first);
    const auto sum = [&](std::size_t i, int power) {
      double value = 0;
      for (std::size_t k = 0; k < 4; ++k)
        value += one.second[k] * (std::pow(step.noise[k][i], power) - (power - 1));
      return value;
    };
    const double rate = (3 + std::log(kSize)) / (5 * std::sqrt(kSize));
    step.ExpectMean([&](std::size_t i) { return 0.5 * sum(i, 1); });
    step.ExpectSigmas(config, [&](std::size_t i) { return 0.5 * std::exp(rate / 2 * sum(i, 2)); });
  }
}

TEST(Snes, LearnsAScaleForEachParameterAndStopsWhenNoneIsLeft) {
  const auto skewed = [](std::span<const double> x) { return 1e8 * x[0] * x[0] + x[1] * x[1]; };
  const auto result =
      Minimize(skewed, Doubles{1, 1}, ParseConfig("snes {} stop { generations: 5000 }"));
  EXPECT_EQ(result.stop_reason, StopReason::kConverged);
  EXPECT_LT(result.best_fitness, 1e-20);
  const auto endless = Maximize([](std::span<const double> x) { return x[0]; }, Doubles{1},
                                ParseConfig("snes {} stop { generations: 5000 }"));
  EXPECT_EQ(endless.stop_reason, StopReason::kDiverged);
  EXPECT_TRUE(std::isfinite(endless.mean[0]));
}

// Its matrices are larger than a tile both ways, and start at no aligned offset.
const Layout kMatrices = {{"bias", {131}}, {"big", {101, 3, 47}}, {"row", {1, 5}}, {"scalar", {}}};

TEST(LowRank, NoiseHasItsRankAndUnitVariance) {
  for (const int rank : {1, 2}) {
    const Engine engine(ParseConfig("open_es { sigma: 1 low_rank: " + std::to_string(rank) + " }"),
                        kMatrices, Floats(kMatrices.size()));
    double squares = 0;
    for (const Ticket ticket : engine.Ask()) {
      for (const float value : CandidateOf(engine, ticket)) squares += value * value;
    }
    EXPECT_NEAR(squares / 64 / static_cast<double>(kMatrices.size()), 1, 0.1);

    const Floats candidate = CandidateOf(engine, {0, 0});
    const auto at = [&](std::size_t row, std::size_t column) -> double {
      return kMatrices.View(
          "big", candidate)[std::array{0, 50, 100}[row] * 141 + std::array{0, 7, 140}[column]];
    };
    const auto minor = [&](std::size_t a, std::size_t b) {
      return at(1, a) * at(2, b) - at(1, b) * at(2, a);
    };
    EXPECT_EQ(std::abs(minor(0, 2)) < 1e-5, rank == 1);
    EXPECT_NEAR(at(0, 0) * minor(1, 2) - at(0, 1) * minor(0, 2) + at(0, 2) * minor(0, 1), 0, 1e-5);
    Doubles mirrored(candidate.size());
    engine.Sample({0, 1}, mirrored);
    for (std::size_t i = 0; i < candidate.size(); ++i) ASSERT_EQ(mirrored[i], -candidate[i]);
  }
}

TEST(LowRank, TheGradientIsThatOfTheFullCandidatesOnAnyThreads) {
  const auto step = [](int threads) {
    Engine engine(
        ParseConfig(
            "open_es { sigma: 0.5 low_rank: 3 shaping: NONE mirrored: false } population: 15 "
            "optimizer { learning_rate: 1 sgd {} } threads: " +
            std::to_string(threads)),
        kMatrices, Floats(kMatrices.size()));
    Doubles expected(kMatrices.size());
    for (const Ticket ticket : engine.Ask()) {
      const Floats candidate = CandidateOf(engine, ticket);
      const auto fitness = static_cast<double>(ticket.member - 7);
      for (std::size_t i = 0; i < expected.size(); ++i)
        expected[i] += fitness * candidate[i] / (15 * 0.25);
      engine.Tell(ticket, fitness);
    }
    engine.Update();
    const Floats mean = MeanOf(engine);
    EXPECT_THAT(Doubles(mean.begin(), mean.end()), Pointwise(DoubleNear(2e-5), expected));
    return mean;
  };
  const Floats expected = step(1);
  EXPECT_EQ(step(7), expected);
  OnEveryFmaTarget([&] { EXPECT_EQ(step(2), expected); });
}

TEST(Strategies, ASamplerGivesTheEnginesCandidates) {
  const TemporaryFolder folder;
  const Layout layout = {{"w", {3, 4}}};
  for (const std::string& strategy : kEveryFunctionStrategy) {
    Engine engine(ParseConfig(strategy + " population: 4"), layout, Floats(12));
    for (const Ticket ticket : engine.Ask()) engine.Tell(ticket, 5.0 * (ticket.member % 3));
    engine.Update();
    engine.Save(folder / "s.ckpt");
    const Ticket last = engine.Ask().back();
    Floats sampled(12);
    const Sampler sampler = Sampler::Load(folder / "s.ckpt");
    const std::int64_t allocations = Allocations();
    sampler.Sample(last, sampled);
    EXPECT_EQ(Allocations(), allocations);
    EXPECT_EQ(sampled, CandidateOf(engine, last)) << strategy;
  }
}

TEST(Strategies, RefuseWhatDoesNotFit) {
  const auto refuses = [](const std::string& config, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses([&] { Engine(ParseConfig(config), Floats{1e6}); }, words));
  };
  refuses("ars {} population: 7", {"population = 7", "even"});
  refuses("pgpe {} population: 7", {"population = 7", "even"});
  refuses("ars { kept: 17 }", {"ars.kept = 17", "at most 16"});
  refuses("snes { sigma: 1e-3 }", {"snes.sigma", "too small"});
  refuses("ars { low_rank: 1 }", {"low_rank"});
}

}  // namespace
}  // namespace saltus::test::strategies_test
