#include <cmath>
#include <numeric>
#include <random>

#include "core/src/collections/box_tree.h"
#include "core/src/collections/hypervolume.h"
#include "tests/support/collectors.h"

namespace saltus::test::collections_test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using Doubles = std::vector<double>;

const std::string kTwo =
    "objective { name: 'a' reference: 4 } objective { name: 'b' reference: 4 } ";

// Point i is {i}.
Engine Told(const std::string& config, const std::vector<Doubles>& outputs) {
  Engine engine(ParseConfig(config + " population: 2"), Doubles{0});
  for (std::size_t i = 0; i < outputs.size(); ++i)
    engine.TellPoint(Doubles{static_cast<double>(i)}, outputs[i]);
  for (const Ticket ticket : engine.Ask()) engine.Tell(ticket, NAN);
  engine.Update();
  return engine;
}

TEST(Hypervolume, CountsTheUnitCubesThatWholeNumbersDominate) {
  constexpr std::size_t kSide = 5;
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t width = 2 + trial % 4;
    std::vector<Doubles> points(1 + random() % 25, Doubles(width));
    for (Doubles& point : points) std::ranges::generate(point, [&] { return random() % kSide; });
    std::ranges::sort(points, {}, [](const Doubles& point) { return point[0]; });
    double cubes = 0;
    Doubles corner(width);
    for (std::size_t cube = 0; cube < static_cast<std::size_t>(std::pow(kSide, width)); ++cube) {
      for (std::size_t i = 0, rest = cube; i < width; ++i, rest /= kSide)
        corner[i] = static_cast<double>(rest % kSide);
      cubes += std::ranges::any_of(points, [&](const Doubles& point) {
        return internal::WeaklyDominates(point.data(), corner.data(), width);
      });
    }
    Doubles flat;
    for (const Doubles& point : points) flat.insert(flat.end(), point.begin(), point.end());
    ASSERT_EQ(internal::Hypervolume(flat, Doubles(width, kSide)), cubes) << trial;
  }
}

TEST(BoxTree, FindsWhatAFullSearchFindsAfterErasing) {
  const std::vector<float> values = RandomFloats(3000, 1);
  const Doubles points(values.begin(), values.end());
  internal::BoxTree tree(3);
  for (std::uint32_t i = 0; i < 1000; ++i) tree.Insert(i, &points[3UL * i]);
  for (std::uint32_t i = 0; i < 1000; i += 2) tree.Erase(i, &points[3UL * i]);
  for (std::size_t i = 0; i < 1000; i += 20) {
    std::vector<std::pair<double, std::uint32_t>> all;
    for (std::uint32_t k = 1; k < 1000; k += 2) {
      const auto gap = [&](std::size_t j) { return points[3 * i + j] - points[3UL * k + j]; };
      all.emplace_back(std::hypot(gap(0), gap(1), gap(2)), k);
    }
    std::ranges::sort(all);
    std::array<internal::BoxTree::Neighbour, 2> nearest{};
    tree.FindNearest(&points[3 * i], nearest);
    EXPECT_EQ(std::pair(nearest[0].id, nearest[1].id), std::pair(all[0].second, all[1].second));
  }
}

TEST(Front, KeepsTheFirstOfEqualPointsAndNamesItsBestAndItsCentre) {
  const Engine engine = Told(kTwo, {{1, 5}, {3, 1}, {1, 3}, {2, 2}, {2, 2}, {2, 3}, {5, 0}});
  EXPECT_THAT(engine.Front().points, ElementsAre(2, 3, 1, 6));
  EXPECT_THAT(engine.Front().members, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(engine.report().member_count, 4);
  EXPECT_EQ(engine.report().hypervolume, 3 * 1 + 2 * 1 + 1 * 1);
  Doubles point(1);
  engine.Best(point);
  EXPECT_EQ(point[0], 2);
  // Its costs lie at 1/2 and 1/3 of their ranges.
  engine.Mean(point);
  EXPECT_EQ(point[0], 1);
  EXPECT_TRUE(Refuses([&] { engine.Archive(); }, {"no archive", "descriptor"}));
}

TEST(Front, FollowsEachGoalAndLeavesOutWhatIsInfeasible) {
  const Engine engine = Told(
      "objective { name: 'a' goal: MAXIMIZE } objective { name: 'b' } constraint { name: 'c' "
      "upper: 0 }",
      {{1, 1, 0}, {11, 21, -1}, {99, 0, 1}, {0, 2, 0}});
  EXPECT_THAT(engine.Front().points, ElementsAre(1, 0));
  // The reference lies a tenth of each range beyond the worst, at (0, 23).
  EXPECT_THAT(engine.report().hypervolume, DoubleNear(1 * 22 + 10 * 2, 1e-12));
}

TEST(Front, ThinsEvenlyAndKeepsItsEnds) {
  for (const int limit : {20, 600}) {
    std::vector<Doubles> outputs;
    // Most points crowd at one end.
    for (const float share : RandomFloats(40UL * limit, 2))
      outputs.push_back({share * share, 1e6 * (1 - share * share)});
    outputs.insert(outputs.end(), {{0, 1e6}, {1, 0}});
    const Doubles kept =
        Told(kTwo + "max_front: " + std::to_string(limit), outputs).Front().outputs["a"];
    EXPECT_LE(std::ssize(kept), limit);
    EXPECT_GE(std::ssize(kept), 0.8 * limit);
    EXPECT_EQ(std::pair(kept.front(), kept.back()), std::pair(0.0, 1.0));
    Doubles gaps(kept.size());
    std::adjacent_difference(kept.begin(), kept.end(), gaps.begin());
    EXPECT_LT(std::ranges::max(gaps), 2.5 / limit);
  }
}

const std::string kGrid =
    "descriptor { name: 'u' lower: 0 upper: 3 cells: 3 } descriptor { name: 'v' lower: -1 upper: 1 "
    "cells: 2 } ";

TEST(Archive, KeepsTheBestOfEachCellAndSendsOutliersToTheEdge) {
  const std::vector<Doubles> outputs = {{5, 0.5, -0.5}, {7, 0.9, -1}, {7, 0, -0.1},   {1, 1, 0},
                                        {4, 3, 1},      {6, 99, 99},  {-2, -1e300, 0}};
  const Engine engine = Told(kGrid + "cma_mae { worst_fitness: 0 }", outputs);
  EXPECT_THAT(engine.Archive().cells, ElementsAre(0, 1, 3, 5));
  EXPECT_THAT(engine.Archive().points, ElementsAre(1, 6, 3, 5));
  EXPECT_EQ(engine.report().coverage, 4.0 / 6);
  EXPECT_EQ(engine.report().score, 7 + 0 + 1 + 6);
  EXPECT_EQ(Told(kGrid, outputs).report().score, 9 + 0 + 3 + 8);
  EXPECT_EQ(Told(kGrid + "goal: MINIMIZE cma_mae { worst_fitness: 10 }", outputs).report().score,
            5 + 12 + 9 + 6);
}

TEST(Collectors, RefuseWhatDoesNotFit) {
  const auto refuses = [](const std::string& config, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses([&] { Engine(ParseConfig(config), Doubles{1}); }, words)) << config;
  };
  refuses("pareto {}", {"pareto", "two to five objectives"});
  refuses("cma_mae {}", {"cma_mae", "needs a descriptor"});
  refuses(kTwo + "cma_es {}", {"cma_es", "single objective", "pareto"});
  refuses(kGrid + "open_es {}", {"open_es", "cma_mae"});
  refuses(kTwo + kGrid, {"descriptor", "single objective"});
  refuses(kTwo + kTwo, {"objective[2].name", "listed twice"});
  refuses(kTwo + kTwo + kTwo, {"objective", "at most 5"});
  refuses(kTwo + "stop { target: 0 }", {"stop.target", "single objective"});
  refuses(kTwo + "optimizer { learning_rate: 1 }", {"optimizer", "no effect with pareto"});
  refuses("max_front: 10", {"max_front", "two or more objectives"});
  refuses("objective { name: 'a' reference: 1 }", {"reference", "two or more"});
  refuses("voronoi_cells: 10", {"voronoi_cells", "needs a descriptor"});
  refuses("descriptor { name: 'u' lower: 0 }", {"descriptor[0]", "lower and upper"});
  refuses("descriptor { name: 'u' lower: 1 upper: 1 }", {"descriptor[0].lower", "below upper"});
  refuses(kGrid + "descriptor { name: 'w' lower: 0 upper: 1 cells: 2000000 }",
          {"12000000 cells", "voronoi_cells"});
  refuses(kGrid + "population: 9 cma_mae { emitters: 5 }", {"cma_mae.emitters = 5", "at most 4"});
  refuses(kTwo + "custom_strategy { name: 'differential_evolution' }", {"reads_outputs"});
}

class EveryCollector : public testing::TestWithParam<std::string> {};

TEST_P(EveryCollector, AnEngineThatIsSavedInEachGenerationGoesOnToTheSameBits) {
  const TemporaryFolder folder;
  const Config config = ParseConfig(GetParam() + R"( population: 8 quorum: 0.5
      variable { name: 'x' lower: -1 upper: 1 } variable { name: 'n' integer: true }
      variable { name: 'k' choice: ['a', 'b', 'c'] } variable { name: 'y' })");
  std::array<Engine, 2> engines = {Engine(config, Doubles()), Engine(config, Doubles())};
  Doubles x(4);
  for (int generation = 0; generation < 250; ++generation) {
    for (Engine& engine : engines) {
      for (const Ticket ticket : engine.Ask()) {
        engine.Sample(ticket, x);
        const double cost = std::abs(x[0] - 1) + std::abs(x[1] - 3) + x[2] + x[3] * x[3];
        if (ticket.member != generation % 9)
          engine.Tell(ticket, Doubles{GetParam()[0] == 'p' ? cost : -cost, x[0]});
        if (ticket.member != 3 || &engine == engines.data()) continue;
        engine.Save(folder / "s.ckpt");
        engine = Engine::Load(folder / "s.ckpt");
      }
      if (generation % 50 == 0)
        engine.TellPoint(Doubles{0.5, 3, 1, 0}, Doubles{GetParam()[0] == 'p' ? 1.5 : -1.5, 0.5});
      engine.Update();
    }
    ASSERT_EQ(engines[0].fingerprint(), engines[1].fingerprint()) << generation;
  }
  const auto members = [](const Engine& one) {
    return GetParam()[0] == 'p' ? one.Front() : one.Archive();
  };
  EXPECT_EQ(members(engines[0]).points, members(engines[1]).points);
  EXPECT_LT(std::abs(engines[0].best_fitness()), 0.1);

  engines[1].Save(folder / "s.ckpt");
  const Sampler sampler = Sampler::Load(folder / "s.ckpt");
  Doubles served(4);
  sampler.Sample({250, 7}, served);
  engines[0].Sample({250, 7}, x);
  EXPECT_EQ(served, x);
  sampler.Mean(served);
  engines[0].Mean(x);
  EXPECT_EQ(served, x);
}

TEST_P(EveryCollector, EachMemberOfAPolicyPlaysAsItDidWhateverTheNormaliserLearnedLater) {
  struct Steady final : Environment {
    EnvironmentSpec Spec() const override { return glider.Spec(); }
    void Reset(std::uint64_t /*seed*/, Mode mode, std::span<float> observation) override {
      glider.Reset(7, mode, observation);
    }
    StepResult Step(std::span<const float> action, std::span<float> observation) override {
      return glider.Step(action, observation);
    }
    Outputs EpisodeOutputs() const override { return glider.EpisodeOutputs(); }
    Glider glider;
  };
  const TemporaryFolder folder;
  const EnvironmentFactory factory = [] { return std::make_unique<Steady>(); };
  const TrainResult result = Train(
      factory,
      ParseConfig(
          GetParam() +
          " stop { generations: 6 } task { control { network { hidden: 3 normalize: true } } }"),
      {.folder = folder / "run"});
  const Evaluations& members = result.front ? *result.front : *result.archive;
  EXPECT_EQ(LoadMembers(folder / "run").points, members.points);
  ASSERT_GT(members.size(), 3U);
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (const Policy& policy :
         {result.policy.MemberPolicy(members, i), Policy::LoadMember(folder / "run", i)})
      EXPECT_EQ(TestPolicy(policy, factory, {.episodes = 1}).mean, members.outputs.at("return")[i]);
  }
  EXPECT_EQ(TestPolicy(result.best_policy, factory, {.episodes = 1}).mean, result.best_fitness);
  EXPECT_TRUE(Refuses([&] { Policy::LoadMember(folder / "run", members.size()); },
                      {"no member", "from 0"}));
}

INSTANTIATE_TEST_SUITE_P(, EveryCollector, testing::ValuesIn(kEveryCollector));

}  // namespace
}  // namespace saltus::test::collections_test
