#include <algorithm>
#include <cmath>
#include <thread>

#include "tests/support/support.h"

namespace saltus::test::engine_test {
namespace {

using testing::ElementsAre;

Engine SmallEngine(const std::string& text = "population: 2") {
  return {ParseConfig(text), std::vector<float>{1, 2, 3}};
}

TEST(Layout, PlacesTensorsEndToEnd) {
  const Layout layout = {{"hidden.weight", {32, 4}}, {"hidden.bias", {32}}, {"scale", {}}};
  std::vector<float> weights(layout.size());
  EXPECT_EQ(layout.size(), 161U);
  EXPECT_EQ(layout.View("hidden.bias", weights).data(), &weights[128]);
  EXPECT_EQ(layout.View("hidden.bias", std::as_const(weights)).size(), 32U);
  EXPECT_TRUE(Refuses([&] { layout.View("other", weights); }, {"\"other\""}));
  EXPECT_TRUE(Refuses([&] { layout.View("scale", std::vector<float>(3)); }, {"3", "161"}));
}

TEST(Layout, RefusesWhatItCannotHold) {
  EXPECT_TRUE(Refuses([] { Layout({{"a", {1}}, {"a", {2}}}); }, {"two tensors named \"a\""}));
  EXPECT_TRUE(Refuses([] { Layout({{"a", {3, 0}}}); }, {"[3, 0]", "at least 1"}));
  EXPECT_TRUE(Refuses([] { Layout({{"", {3}}}); }, {"no name"}));
  EXPECT_TRUE(Refuses([] { Layout({{"a", {1LL << 32, 1LL << 32}}}); }, {"at most 17179869184"}));
}

TEST(Engine, RefusesABadStartOrPattern) {
  EXPECT_TRUE(Refuses([] { Engine(Config(), std::vector<float>{}); }, {"dimension 0"}));
  EXPECT_TRUE(Refuses([] { Engine(Config(), std::vector<float>{0, NAN}); }, {"\"x\"[1] is nan"}));
  EXPECT_TRUE(Refuses([] { Engine(Config(), std::vector<double>{1e300}); }, {"1e+300"}));
  EXPECT_TRUE(Refuses(
      [] {
        Engine(Config(), {{"a", {2}}}, std::vector<float>(3));
      },
      {"size 3", "size 2"}));
  EXPECT_TRUE(
      Refuses([] { SmallEngine("optimizer { parameter { name: '*.bais' } }"); },
              {"line 1: optimizer.parameter[0].name = \"*.bais\"", "matches no tensor", "x"}));
}

TEST(Engine, BadCallsChangeNothing) {
  Engine engine = SmallEngine();
  EXPECT_EQ(engine.Ask(), engine.Ask());
  EXPECT_TRUE(engine.Tell({0, 1}, 5));
  EXPECT_TRUE(Refuses([&] { engine.Tell({0, 1}, 9); }, {"member 1", "told already"}));
  for (const Ticket unknown : {Ticket{0, 2}, Ticket{1, 0}, Ticket{0, -1}, Ticket{-1, 0}}) {
    EXPECT_TRUE(Refuses([&] { engine.Tell(unknown, 9); }, {"unknown ticket"}));
    EXPECT_TRUE(Refuses([&] { CandidateOf(engine, unknown); }, {"unknown ticket"}));
  }
  std::vector<float> wrong(4);
  EXPECT_TRUE(Refuses([&] { engine.Sample({0, 0}, wrong); }, {"size 4", "size 3"}));
  EXPECT_TRUE(Refuses([&] { engine.Mean(wrong); }, {"size 4"}));
  EXPECT_TRUE(Refuses([&] { engine.Update(); }, {"Update needs", "2"}));
  EXPECT_THAT(engine.Ask(), ElementsAre(Ticket{0, 0}));

  Engine undisturbed = SmallEngine();
  EXPECT_EQ(TellAndUpdate(engine, {1, 5}).best_ever, TellAndUpdate(undisturbed, {1, 5}).best_ever);
  EXPECT_EQ(MeanOf(engine), MeanOf(undisturbed));
  EXPECT_FALSE(engine.Tell({0, 0}, 9));
  EXPECT_TRUE(Refuses([&] { CandidateOf(engine, {0, 0}); }, {"too old"}));
}

TEST(Engine, KeepsTheBestEverWithItsOwnVector) {
  Engine engine = SmallEngine();
  const std::vector<float> expected = CandidateOf(engine, {0, 1});
  TellAndUpdate(engine, {-5, -3});
  const Report report = TellAndUpdate(engine, {-4, -6});
  EXPECT_EQ(report.best_ever, -3);
  EXPECT_EQ(report.fitness_best, -4);
  EXPECT_EQ(report.fitness_mean, -5);
  TellAndUpdate(engine, {-3, INFINITY});
  std::vector<float> best(3);
  engine.Best(best);
  EXPECT_EQ(best, expected);
}

TEST(Engine, TheLowestTicketWinsATie) {
  Engine engine = SmallEngine("population: 4");
  const std::vector<float> expected = CandidateOf(engine, {0, 1});
  for (const std::int64_t member : {3, 2, 1, 0}) engine.Tell({0, member}, member == 0 ? 0 : 1);
  engine.Update();
  std::vector<float> best(3);
  engine.Best(best);
  EXPECT_EQ(best, expected);
}

TEST(Engine, FailedGenerationsMoveNothingAndEndTheRun) {
  Engine engine = SmallEngine("population: 2 optimizer { weight_decay: 1 }");
  for (int i = 0; i < 4; ++i) TellAndUpdate(engine, {NAN, -INFINITY});
  EXPECT_THAT(MeanOf(engine), ElementsAre(1, 2, 3));
  EXPECT_TRUE(std::isnan(engine.best_fitness()));
  TellAndUpdate(engine, {NAN, 1});
  for (int i = 0; i < 5; ++i) {
    EXPECT_FALSE(engine.stopped());
    TellAndUpdate(engine, {NAN, NAN});
  }
  EXPECT_EQ(engine.stop_reason(), StopReason::kFailed);
  EXPECT_EQ(engine.report().failures, 19);
}

TEST(Engine, ThreadsMaySampleAndTellInAnyOrder) {
  Engine serial = SmallEngine("population: 300");
  Engine threaded = SmallEngine("population: 300");
  const auto score = [](Engine& engine, Ticket ticket) {
    engine.Tell(ticket, CandidateOf(engine, ticket)[1]);
  };
  for (const Ticket ticket : serial.Ask()) score(serial, ticket);
  std::vector<std::thread> threads;
  for (const std::int64_t first : {299, 298, 297}) {
    threads.emplace_back([&, first] {
      for (std::int64_t member = first; member >= 0; member -= 3) score(threaded, {0, member});
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(serial.Update().fitness_mean, threaded.Update().fitness_mean);
  EXPECT_EQ(MeanOf(serial), MeanOf(threaded));
}

TEST(Engine, SamplesEitherPrecisionAlikeWithoutAllocating) {
  const Engine engine(Config(), RandomFloats(2500, 1));
  std::vector<float> floats(2500);
  std::vector<double> doubles(2500);
  const std::int64_t before = Allocations();
  engine.Sample({0, 5}, floats);
  engine.Sample({0, 5}, doubles);
  EXPECT_EQ(Allocations(), before);
  EXPECT_TRUE(std::equal(floats.begin(), floats.end(), doubles.begin()));
}

TEST(Engine, StepsEachTensorUnderItsOwnName) {
  Engine engine(ParseConfig("population: 2 optimizer { learning_rate: 0.1 weight_decay: 0.5 sgd {} "
                            "parameter { name: '*.bias' weight_decay: 0 } }"),
                {{"a.weight", {1}}, {"a.bias", {1}}}, std::vector<float>{2, 2});
  TellAndUpdate(engine, {0, 0});
  EXPECT_THAT(MeanOf(engine), ElementsAre(testing::FloatEq(1.9F), 2));
}

TEST(Engine, BoundsHoldEveryCandidateAndOutlastASave) {
  const TemporaryFolder folder;
  const Config config = ParseConfig("open_es { sigma: 5 } population: 20");
  Engine(config, std::vector<double>{0, 3}, {.lower = {-1}, .upper = {1, INFINITY}})
      .Save(folder / "e");
  const Engine engine = Engine::Load(folder / "e");
  std::vector<double> points(40);
  engine.SampleBatch(engine.Ask(), points);
  for (std::size_t i = 0; i < points.size(); i += 2) EXPECT_LE(points[i], 1);
  EXPECT_GE(std::ranges::min(points), -1);
  EXPECT_GT(std::ranges::max(points), 3);
  points.pop_back();
  EXPECT_TRUE(Refuses([&] { engine.SampleBatch(engine.Ask(), points); }, {"size 39", "have 40"}));
  EXPECT_TRUE(Refuses([&] { Engine(config, std::vector<double>{2}, {.upper = {1}}); },
                      {"within the bounds"}));
}

}  // namespace
}  // namespace saltus::test::engine_test
