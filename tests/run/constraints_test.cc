#include <array>
#include <atomic>
#include <cmath>

#include "tests/support/strategies.h"
#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::constraints_test {
namespace {

using Point = std::span<const double>;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

// With x + y at least 2, the point nearest to the origin is (1, 1).
std::array<double, 2> DistanceAndSum(Point x) { return {x[0] * x[0] + x[1] * x[1], x[0] + x[1]}; }
const std::string kSum = R"(objective { name: "distance" } constraint { name: "sum" lower: 2 } )";

TEST(Constraints, EveryStrategyReachesTheBoundaryFromAnInfeasibleStart) {
  for (const std::string& strategy : kEveryFunctionStrategy) {
    const auto result = Minimize(DistanceAndSum, std::vector{0.25, -0.5},
                                 ParseConfig(kSum + strategy + " stop { generations: 600 }"));
    EXPECT_TRUE(result.feasible) << strategy;
    EXPECT_GE(result.outputs.at("sum"), 2) << strategy;
    EXPECT_NEAR(result.best_fitness, 2, strategy.starts_with("cma_es") ? 1e-8 : 0.2) << strategy;
    EXPECT_EQ(DistanceAndSum(result.best)[0], result.outputs.at("distance")) << strategy;
  }
}

TEST(Constraints, AnObjectiveMayReturnAVectorOrNamesButNotTooFewNumbers) {
  const Config config = ParseConfig(kSum + "stop { evaluations: 60 }");
  const std::vector start = {3.0, 2.0};
  const auto plain = Minimize(DistanceAndSum, start, config);
  const auto listed = [](const std::vector<double>& x) {
    return std::vector{DistanceAndSum(x)[0], DistanceAndSum(x)[1]};
  };
  EXPECT_EQ(Minimize(listed, start, config).best, plain.best);
  const auto named = Minimize(
      [](Point x) {
        return Outputs{{"sum", x[0] + x[1]}, {"distance", DistanceAndSum(x)[0]}, {"first", x[0]}};
      },
      start, config);
  EXPECT_EQ(named.best, plain.best);
  EXPECT_EQ(named.outputs.at("first"), named.best[0]);
  EXPECT_THAT(named.history->output_names, ElementsAre("distance", "sum", "first"));
  EXPECT_TRUE(Refuses([&] { Minimize([](Point x) { return x[0]; }, start, config); },
                      {"constraint", "std::array"}));
  EXPECT_TRUE(Refuses([&] { Minimize([](Point x) { return std::array{x[0]}; }, start, config); },
                      {"2 numbers", "distance, sum", "gave 1"}));
}

TEST(Constraints, AnEngineTakesSpansAndPointsOfItsUsersOwn) {
  const TemporaryFolder folder;
  Engine engine(ParseConfig(kSum + "cma_es {}"), std::vector{30.0, 20.0}, {{-50}, {50}});
  EXPECT_FALSE(engine.feasible());
  EXPECT_TRUE(Refuses([&] { engine.Tell({0, 0}, 1.0); }, {"2 numbers"}));
  EXPECT_TRUE(Refuses(
      [&] {
        engine.TellPoint(std::vector{60.0, 0.0}, std::array{0.0, 9.0});
      },
      {"told value", "within the bounds"}));
  engine.TellPoint(std::vector{1.0, 1.0}, std::array{2.0, 2.0});
  engine.TellPoint(std::vector{0.0, 0.0}, std::array{0.0, 0.0});  // Lower, but infeasible.
  engine.Save(folder / "told");
  engine = Engine::Load(folder / "told");
  EXPECT_TRUE(engine.feasible());
  EXPECT_EQ(engine.best_outputs(), (Outputs{{"distance", 2}, {"sum", 2}}));
  std::vector<double> x(2);
  for (const Ticket ticket : engine.Ask()) {
    engine.Sample(ticket, x);
    ticket.member == 0 ? engine.Tell(ticket, NAN) : engine.Tell(ticket, DistanceAndSum(x));
  }
  const Report report = engine.Update();
  EXPECT_EQ(std::pair(report.evaluations, report.failures), std::pair(6L, 1L));
  engine.Mean(x);
  EXPECT_THAT(x, ElementsAre(DoubleNear(1, 1e-12), DoubleNear(1, 1e-12)));
}

const std::string kMixed = R"(
    objective { name: "cost" } constraint { name: "load" lower: 1 upper: 3 }
    variable { name: "kind" choice: ["a", "b", "c"] }
    variable { name: "x" lower: -2 upper: 2 }
    variable { name: "y" lower: 0 upper: 2 step: 0.25 when { variable: "kind" choice: ["b", "c"] } }
    population: 10 stop { evaluations: 400 } )";

Outputs Mixed(Point x, const Context& context) {
  if (context.seed % 11 == 0) return {{"cost", 1}};
  return {
      {"cost", x[1] * x[1] + x[2] + (x[0] == 2 ? 0 : 1)}, {"load", x[1] + x[2]}, {"x2", 2 * x[1]}};
}

// Without the seconds, which only a journal has.
std::string Files(const std::filesystem::path& folder) {
  const Evaluations history = LoadHistory(folder);
  return testing::PrintToString(std::tie(history.points, history.outputs, history.causes)) +
         ReadFile(folder / "saltus-result.json") + ReadFile(folder / "weights.safetensors");
}

TEST(Constraints, WithChoicesAndAPriorAnyThreadsRanksOrInterruptionsGiveTheSameFiles) {
  for (const char* more : {"cma_es {}", "cma_es {} journal: true", "snes {} repeats: 2"}) {
    const TemporaryFolder folder;
    WriteFile(folder / "prior.csv", "kind,x,y,cost,load\na,1,,3,2\nc,0.5,1,,\nb,1,1,3,2\n");
    const std::string text =
        kMixed + more + " prior { path: '" + (folder / "prior.csv").string() + "' } threads: ";
    const auto whole = Minimize(Mixed, std::vector<double>(), ParseConfig(text + "1"),
                                {.folder = folder / "whole"});
    EXPECT_EQ(whole.history->size(), static_cast<std::size_t>(whole.evaluations)) << more;
    EXPECT_GT(whole.failures, 0);

    OnRanks(3, [&](const Ranks& ranks) {
      const auto shared = Minimize(Mixed, std::vector<double>(), ParseConfig(text + "2"),
                                   {.folder = folder / "ranks", .ranks = ranks});
      EXPECT_EQ(shared.outputs, whole.outputs);
      EXPECT_EQ(shared.history != nullptr, ranks->rank() == 0);
    });
    EXPECT_TRUE(Files(folder / "ranks") == Files(folder / "whole")) << more;

    for (const int calls : {1, 25, 77, 1000}) {
      std::atomic<int> left = calls;
      std::atomic<bool> interrupt = false;
      const auto counted = [&](Point x, const Context& context) {
        if (--left == 0) interrupt = true;
        return Mixed(x, context);
      };
      Minimize(counted, std::vector<double>(), ParseConfig(text + "2"),
               {.folder = folder / "parted", .resume = true, .interrupt = &interrupt});
    }
    EXPECT_TRUE(Files(folder / "parted") == Files(folder / "whole")) << more;
  }
}

// One step, whose reward is the action. The effort is its square.
class Push final : public Environment {
 public:
  EnvironmentSpec Spec() const override { return {1, Continuous(1, -2, 2), 1}; }
  void Reset(std::uint64_t /*seed*/, Mode /*mode*/, std::span<float> observation) override {
    observation[0] = 1;
  }
  StepResult Step(std::span<const float> action, std::span<float> /*observation*/) override {
    effort_ = action[0] * action[0];
    return {.reward = action[0]};
  }
  Outputs EpisodeOutputs() const override { return {{"effort", effort_}}; }

 private:
  double effort_ = 0;
};

TEST(Constraints, APolicyKeepsToALimitOnItsEnvironmentsFigure) {
  const auto train = [](const std::string& text) {
    return Train([] { return std::make_unique<Push>(); },
                 ParseConfig(text + " open_es { sigma: 0.02 } stop { generations: 300 }"));
  };
  const TrainResult limited = train("constraint { name: 'effort' upper: 1 }");
  EXPECT_TRUE(limited.feasible);
  EXPECT_NEAR(limited.test_fitness, 0.95, 0.05);
  EXPECT_NEAR(limited.outputs.at("effort"), std::pow(limited.outputs.at("return"), 2), 1e-6);
  EXPECT_LT(train("objective { name: 'effort' goal: MINIMIZE }").test_fitness, 1e-3);

  const TrainResult impossible = train("constraint { name: 'effort' lower: 5 }");
  EXPECT_THAT(impossible.violated, ElementsAre("effort"));
  EXPECT_THAT(impossible.explanation, HasSubstr("\"effort\" is 4 but must be at least 5"));
  EXPECT_THAT(train("constraint { name: 'heat' upper: 1 }").explanation,
              HasSubstr("the output \"heat\" is missing"));
}

}  // namespace
}  // namespace saltus::test::constraints_test
