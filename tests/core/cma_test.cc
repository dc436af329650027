#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "core/src/strategies/cma/kernels.h"
#include "tasks/src/functions/functions.h"
#include "tests/support/support.h"

namespace saltus::test::cma_test {
namespace {

using Doubles = std::vector<double>;
using Point = std::span<const double>;
using internal::Rastrigin;
using internal::Sphere;

Result<double> Search(const std::function<double(Point)>& f, const std::string& config,
                      std::size_t size = 4) {
  return Minimize(f, Doubles(size, 1), ParseConfig(config));
}

std::string Ending(const RunSummary& result) {
  return std::string(ToString(result.stop_reason)) + " " + result.stop_detail;
}

Doubles Candidate(const Engine& engine, Ticket ticket) {
  Doubles x(engine.layout().size());
  engine.Sample(ticket, x);
  return x;
}

Doubles Centre(const Engine& engine) {
  Doubles x(engine.layout().size());
  engine.Mean(x);
  return x;
}

void Step(Engine& engine, const std::function<double(Point)>& f) {
  for (const Ticket ticket : engine.Ask()) engine.Tell(ticket, f(Candidate(engine, ticket)));
  engine.Update();
}

double Needle(Point x) { return std::pow(x[0] + x[1], 2) + 1e20 * std::pow(x[0] - x[1], 2); }

TEST(CmaEs, IsTheDefaultForAFunctionWithoutAnOptimizer) {
  // The start, and 4 + floor(3 ln d) members; or the 64 of open_es.
  const std::string once = "stop { generations: 1 } ";
  EXPECT_EQ(Search(Sphere, once, 1).evaluations, 1 + 4);
  EXPECT_EQ(Search(Sphere, once, 100).evaluations, 1 + 17);
  EXPECT_EQ(Search(Sphere, once, 100000).evaluations, 1 + 38);
  EXPECT_EQ(Search(Sphere, once, 100001).evaluations, 64);
  EXPECT_EQ(Search(Sphere, once + "optimizer {}", 10).evaluations, 64);
  EXPECT_EQ(Engine(Config(), Doubles(10)).Ask().size(), 64U);
}

TEST(CmaEs, SolvesRosenbrockInDouble) {
  const auto result =
      Minimize(internal::Rosenbrock, Doubles(8, 0), ParseConfig("stop { target: 1e-20 }"));
  EXPECT_EQ(result.stop_reason, StopReason::kTarget);
  EXPECT_THAT(result.best, testing::Each(testing::DoubleNear(1, 1e-9)));
}

TEST(CmaEs, NamesEachReasonToStop) {
  const std::string on = " stop { generations: 9000 }";
  EXPECT_EQ(Ending(Search(Sphere, on)), "converged tol_fun");
  EXPECT_EQ(Ending(Search(Sphere, "cma_es { tol_fun: 0 }" + on)), "converged tol_x");
  EXPECT_EQ(Ending(Search([](Point x) { return std::abs(x[0] - 5); },
                          "cma_es { tol_fun: 0 tol_x: 0 }" + on, 1)),
            "converged no_effect_axis");
  EXPECT_EQ(Ending(Search([](Point x) { return std::abs(x[0] - 5e6) + std::abs(x[1]); },
                          "cma_es { tol_fun: 0 tol_x: 0 }" + on, 2))
                .substr(0, 20),
            "converged no_effect_");
  EXPECT_EQ(Ending(Search([](Point x) { return x[0]; }, on)), "diverged tol_x_up");
  EXPECT_EQ(Ending(Minimize(Needle, Doubles{1, 2}, ParseConfig(on))),
            "ill_conditioned condition_cov");
  EXPECT_EQ(Ending(Search([](Point) { return 1; }, on)), "flat ");
  EXPECT_EQ(Ending(Search([](Point x) { return x[0] > 1 ? 1 : 0; },
                          "population: 99 stop { flat_generations: 0 } variable { name: 'x' lower: "
                          "0 upper: 2 integer: true }",
                          1)),
            "converged equal_fun_values");
  const auto noise = [](Point, const Context& context) {
    return static_cast<double>(context.seed);
  };
  EXPECT_EQ(Ending(Minimize(noise, Doubles(9), ParseConfig(on))), "stagnated stagnation");
}

TEST(CmaEs, ATinyScaleOfFitnessIsNotConvergence) {
  EXPECT_LT(Sphere(Search([](Point x) { return 1e-30 * Sphere(x); }, "").best), 1e-9);
}

TEST(CmaEs, SamplesStayFiniteLongAfterEveryCriterionHolds) {
  const std::vector<std::function<double(Point)>> functions = {
      Needle, Sphere, [](Point x) { return x[0]; }, [](Point x) { return x[0] * x[0]; }};
  for (const char* covariance : {"FULL", "DIAGONAL"}) {
    for (const auto& f : functions) {
      Engine engine(
          ParseConfig(
              std::string(
                  "goal: MINIMIZE cma_es { tol_fun: 0 tol_x: 0 max_condition: 0 covariance: ") +
              covariance + "}"),
          Doubles{1, 2});
      bool finite = true;
      for (int i = 0; i < 4000; ++i)
        Step(engine, [&](Point x) { return finite &= std::isfinite(x[0] + x[1]), f(x); });
      EXPECT_TRUE(finite) << covariance;
      EXPECT_LT(engine.best_fitness(), 1e-9 + f(Doubles{1, 2}) / 2);
      const TemporaryFolder folder;
      engine.Save(folder / "s.ckpt");
      EXPECT_EQ(Centre(Engine::Load(folder / "s.ckpt")), Centre(engine));
    }
  }
}

TEST(CmaEs, FailedGenerationsDrawBackToTheBestPoint) {
  Engine engine(ParseConfig("cma_es { sigma: 2 } population: 4"), Doubles{1, 2});
  TellAndUpdate(engine, {NAN, NAN, NAN, NAN});
  EXPECT_EQ(Centre(engine), (Doubles{1, 2}));  // There is no valid point yet.
  Doubles first(2);
  engine.Sample({1, 0}, first);
  TellAndUpdate(engine, {7, 7, 7, 7});
  EXPECT_EQ(Centre(engine), (Doubles{1, 2}));
  for (const double sigma : {2.0, 1.0, 0.25})
    EXPECT_EQ(TellAndUpdate(engine, {NAN, NAN, INFINITY, NAN}).sigma, sigma);
  EXPECT_EQ(Centre(engine), first);
}

TEST(CmaEs, InTheFirstRevisionAFlatOrFailedGenerationMovesNothing) {
  Engine engine(ParseConfig("revision: 1 cma_es { sigma: 2 } population: 4"), Doubles{1, 2});
  TellAndUpdate(engine, {7, 7, 7, 7});
  const Report report = TellAndUpdate(engine, {NAN, NAN, INFINITY, NAN});
  EXPECT_EQ(Centre(engine), (Doubles{1, 2}));
  EXPECT_EQ(report.sigma, 2);
  EXPECT_FALSE(engine.stopped());
}

TEST(CmaEs, TiesShareTheirWeightAndMissingResultsHaveNone) {
  Engine engine(ParseConfig("cma_es {} population: 6 quorum: 0.5"), Doubles{0});
  const double expected = (Candidate(engine, {0, 1})[0] + Candidate(engine, {0, 4})[0]) / 2;
  for (const auto& [member, fitness] : {std::pair<int, double>(0, NAN), {1, 5}, {3, 2}, {4, 5}})
    engine.Tell({0, member}, fitness);
  engine.Update();
  EXPECT_NEAR(Centre(engine)[0], expected, 1e-15);
}

// Hansen's tutorial gives the member of rank i the weight ln((population + 1) / 2) - ln i.
TEST(CmaEs, TheMeanWeighsTheBetterHalfByRankInPopulationsOfEverySize) {
  for (int population = 4; population <= 20; ++population) {
    Engine engine(ParseConfig("cma_es {} population: " + std::to_string(population)), Doubles{0});
    const std::vector<float> fitness = RandomFloats(population, population);
    double sum = 0;
    double total = 0;
    for (const Ticket ticket : engine.Ask()) {
      const float own = fitness[ticket.member];
      const auto rank = std::ranges::count_if(fitness, [&](float other) { return other >= own; });
      const double weight = std::max(std::log((population + 1.0) / 2 / rank), 0.0);
      sum += weight * Candidate(engine, ticket)[0];
      total += weight;
      engine.Tell(ticket, own);
    }
    engine.Update();
    EXPECT_NEAR(Centre(engine)[0], sum / total, 1e-14) << population;
  }
}

TEST(CmaEs, DirectionsAreOrthogonalAndStillStandardNormal) {
  constexpr std::size_t kSize = 5;
  const Engine engine(ParseConfig("cma_es { sigma: 1 } population: 20000"), Doubles(kSize));
  const Doubles first = Candidate(engine, {0, 5});
  EXPECT_NEAR(
      std::inner_product(first.begin(), first.end(), Candidate(engine, {0, 9}).begin(), 0.0), 0,
      1e-12);
  std::array<double, 3> moments{};
  for (const Ticket ticket : engine.Ask()) {
    const double z = Candidate(engine, ticket)[2];
    moments = {moments[0] + z / 2e4, moments[1] + z * z / 2e4, moments[2] + z * z * z * z / 2e4};
  }
  EXPECT_NEAR(moments[0], 0, 0.03);
  EXPECT_NEAR(moments[1], 1, 0.04);
  EXPECT_NEAR(moments[2], 3, 0.3);
}

TEST(CmaEs, IpopDoublesThePopulationAndBipopAddsSmallOnes) {
  const auto populations = [](const std::string& kind) {
    Engine engine(
        ParseConfig("goal: MINIMIZE stop { generations: 1e6 } cma_es { max_restarts: 3 restarts: " +
                    kind + "}"),
        Doubles{1, 2});
    std::vector<std::size_t> sizes;
    while (!engine.stopped()) {
      if (std::ssize(sizes) == engine.report().restarts) sizes.push_back(engine.Ask().size());
      Step(engine, Sphere);
    }
    EXPECT_EQ(engine.stop_reason(), StopReason::kConverged);
    return sizes;
  };
  EXPECT_THAT(populations("IPOP"), testing::ElementsAre(6, 12, 24, 48));
  const std::vector<std::size_t> both = populations("BIPOP");
  EXPECT_THAT(both, testing::IsSupersetOf({6U, 12U, 24U, 48U}));
  EXPECT_GT(both.size(), 4U);
  EXPECT_EQ(both.back(), 48U);
}

class CmaRestarts : public testing::TestWithParam<std::string> {
 protected:
  static Result<double> Run(const std::string& more, const RunOptions& options = {}) {
    return Minimize(Rastrigin, Doubles(4, 3),
                    ParseConfig("cma_es { sigma: 2 restarts: " + GetParam() + "} " + more),
                    options);
  }
};

TEST_P(CmaRestarts, FindTheLowestOfManyMinima) {
  const auto result = Run("stop { target: 1e-8 evaluations: 3e5 }");
  EXPECT_EQ(result.stop_reason, StopReason::kTarget);
  EXPECT_GT(result.restarts, 0);
}

TEST_P(CmaRestarts, KeepToTheBudgetOnAnyThreadsAndAcrossResumes) {
  const auto whole = Run("threads: 1 stop { evaluations: 9000 }");
  EXPECT_GT(whole.restarts, 2);
  EXPECT_THAT(whole.evaluations, testing::AllOf(testing::Le(9000), testing::Gt(8800)));
  const TemporaryFolder folder;
  Result<double> parted;
  for (int budget = 750; budget <= 9000; budget += 750) {
    parted = Run("threads: 3 stop { evaluations: " + std::to_string(budget) + "}",
                 {.folder = folder / "run", .resume = true});
    EXPECT_LE(parted.evaluations, budget);
  }
  EXPECT_EQ(std::tie(parted.mean, parted.best, parted.evaluations, parted.restarts),
            std::tie(whole.mean, whole.best, whole.evaluations, whole.restarts));
}

INSTANTIATE_TEST_SUITE_P(, CmaRestarts, testing::Values("IPOP", "BIPOP"));

TEST(CmaEs, RestartsGoOnPastPlateausAndRegionsThatFail) {
  const Config config = ParseConfig(
      "cma_es { restarts: IPOP sigma: 0.03 max_restarts: 6 } stop { evaluations: 1e5 }");
  for (const double elsewhere : {5.0, kNoValue}) {
    const auto island = [&](Point x) { return Sphere(x) < 0.1 ? Sphere(x) : elsewhere; };
    const auto result = Minimize(island, Doubles{0.1, 0.1}, config, {.lower = {-5}, .upper = {5}});
    EXPECT_EQ(result.restarts, 6);
    EXPECT_LT(result.best_fitness, 1e-9);
  }
}

TEST(CmaEs, NeitherWideBoundsNorALargeSigmaSpoilTheSearch) {
  const auto f = [](Point x) { return std::pow(x[0] - 1, 2) + std::pow(x[1] - 2, 2); };
  for (const auto& [lower, upper] : {std::pair(-1e9, 1e9), {-1e20, 1e20}, {0, 1e12}, {-1e12, 5}})
    EXPECT_LT(
        Minimize(f, Doubles{3, 3}, Config(), {.lower = {lower}, .upper = {upper}}).best_fitness,
        1e-8)
        << lower;
  EXPECT_LT(Minimize(Sphere, Doubles(10, 1), ParseConfig("cma_es { sigma: 30 }"),
                     {.lower = {-99}, .upper = {99}})
                .best_fitness,
            1e-8);
  EXPECT_EQ(Ending(Search([](Point x) { return -x[0]; }, "variable { name: 'a' log: true }", 1)),
            "diverged tol_x_up");
}

TEST(CmaEs, AnEndedRunStaysEndedUntilItsTolerancesChange) {
  const TemporaryFolder folder;
  const auto run = [&](const std::string& text) {
    return Minimize(Sphere, Doubles(3, 1), ParseConfig(text),
                    {.folder = folder / "run", .resume = true});
  };
  const auto first = run("");
  EXPECT_EQ(Ending(run("")), "converged tol_fun");
  EXPECT_EQ(run("").generations, first.generations);
  EXPECT_LT(run("cma_es { tol_fun: 1e-18 }").best_fitness, first.best_fitness / 100);
  EXPECT_EQ(run("cma_es { tol_fun: 1e-18 } stop { target: 1e-23 }").stop_reason,
            StopReason::kTarget);
}

TEST(CmaEs, RefusesWhatItWouldIgnoreOrCannotHold) {
  const auto refuses = [](const std::string& config, std::size_t size,
                          std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses([&] { Engine(ParseConfig(config), Doubles(size, 1e3)); }, words));
  };
  refuses("cma_es {} optimizer { learning_rate: 1 }", 2, {"optimizer", "no effect"});
  refuses("cma_es { max_restarts: 2 }", 2, {"cma_es.max_restarts", "IPOP"});
  refuses("cma_es { covariance: DIAGONAL factorize_every: 2 }", 2, {"factorize_every"});
  refuses("cma_es { restarts: IPOP } task { control {} }", 2, {"cma_es.restarts"});
  refuses("cma_es {} federation {}", 2, {"cma_es", "federation"});
  refuses("cma_es { sigma: 1e-15 }", 2, {"cma_es.sigma", "too small", "double"});
  EXPECT_TRUE(Refuses([] { Search(Sphere, "population: 6 stop { evaluations: 6 }"); },
                      {"at least 7", "the start"}));
  refuses("cma_es { restarts: IPOP max_restarts: 99 }", 5000, {"max_restarts"});
  refuses("cma_es { covariance: FULL }", 2000000, {"TiB", "LIMITED"});
}

TEST(CmaKernels, GiveThePlainProductsOnEveryTarget) {
  using internal::PackedIndex;
  for (const auto& [size, count] :
       {std::pair<std::size_t, std::size_t>(1, 2), {8, 7}, {13, 19}, {21, 70}}) {
    constexpr std::size_t kStride = 24;
    const std::size_t panels = (size + 7) / 8;
    const std::vector<float> random = RandomFloats(count * size + 16, 1);
    const Doubles weights(random.begin(), random.end());
    OnEveryTarget([&, size = size, count = count] {
      alignas(64) std::array<double, 70 * kStride> z{};
      alignas(64) std::array<double, 70 * kStride> y{};
      alignas(64) std::array<double, internal::PanelOffset(3)> u{};
      for (std::size_t j = 0; j < size; ++j) {
        for (std::size_t i = 0; i <= j; ++i) u[PackedIndex(i, j)] = weights[i + j];
      }
      internal::Spread(random.data(), {z.data(), count, size, kStride});
      internal::MultiplyByTriangle({z.data(), count, size, kStride}, u.data(), 0, panels,
                                   {y.data(), count, size, kStride});
      internal::AddOuterProducts({z.data(), count, size, kStride}, weights.data(), 0.5, 0, panels,
                                 u.data());
      for (std::size_t j = 0; j < size; ++j) {
        double product = 0;
        for (std::size_t i = 0; i <= j; ++i) {
          product += weights[(count - 1) * size + i] * weights[i + j];
          double outer = 0.5 * weights[i + j];
          for (std::size_t m = 0; m < count; ++m)
            outer += weights[m] * weights[m * size + i] * weights[m * size + j];
          EXPECT_NEAR(u[PackedIndex(i, j)], outer, 1e-13);
        }
        EXPECT_NEAR(y[(count - 1) * kStride + j], product, 1e-13);
      }
    });
  }
}

}  // namespace
}  // namespace saltus::test::cma_test
