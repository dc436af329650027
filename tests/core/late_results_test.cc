#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "policies/src/rollouts/policy_state.h"
#include "proto/src/evokit.h"
#include "tasks/src/control/environments.h"
#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::late_results_test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Engine Lenient(const std::string& more = "") {
  return {ParseConfig("population: 4 quorum: 0 open_es { max_staleness: 2 } " + more),
          Floats{1, 2, 3}};
}

TEST(Quorum, UpdateNeedsItsShareOfThePopulation) {
  Engine engine(ParseConfig("population: 100 quorum: 0.07"), Floats{0});
  for (std::int64_t member = 0; member < 7; ++member) {
    EXPECT_FALSE(engine.ready());
    EXPECT_TRUE(Refuses([&] { engine.Update(); }, {"needs 7 results"}));
    engine.Tell({0, member}, 1);
  }
  EXPECT_EQ(engine.Update().evaluations, 7);
}

TEST(Quorum, FewerThanTwoResultsAdvanceWithoutMoving) {
  Engine engine = Lenient("optimizer { weight_decay: 1 }");
  for (int i = 0; i < 20; ++i) engine.Update();
  engine.Tell({19, 3}, 5);
  const Report report = engine.Update();
  EXPECT_EQ(report.generation, 21);
  EXPECT_EQ(report.best_ever, 5);
  EXPECT_FALSE(engine.stopped());
  EXPECT_EQ(MeanOf(engine), (Floats{1, 2, 3}));
}

TEST(Quorum, TheLimitOnEvaluationsLeavesRoomForLateResults) {
  Engine engine = Lenient("stop { evaluations: 11 }");
  EXPECT_EQ(engine.Update().stop_reason, StopReason::kNone);
  EXPECT_EQ(engine.Update().stop_reason, StopReason::kEvaluations);
}

// Whatever its age, a result's z is (its candidate - the mean) / sigma.
TEST(Stale, ResultsAreRankedWithTheFreshAndNormalisedByWhatArrived) {
  Engine engine(
      ParseConfig(
          "population: 4 quorum: 0 optimizer { learning_rate: 0.01 sgd {} } "
          "open_es { sigma: 0.8 max_staleness: 2 schedule { kind: STEP steps: 1 factor: 0.5 } }"),
      RandomFloats(70, 1));
  std::map<Ticket, Floats> candidates;
  for (std::int64_t generation = 0; generation < 3; ++generation) {
    for (const Ticket ticket : engine.Ask()) candidates[ticket] = CandidateOf(engine, ticket);
    engine.Tell({generation, 0}, 1);
    engine.Tell({generation, 2}, 0);
    engine.Update();
  }
  candidates[{3, 1}] = CandidateOf(engine, {3, 1});
  const Floats mean = MeanOf(engine);
  std::vector<double> expected(mean.begin(), mean.end());
  const std::map<Ticket, double> ranks = {
      {{1, 1}, 0.5}, {{1, 3}, -0.5}, {{2, 1}, 1.0 / 6}, {{3, 1}, -1.0 / 6}};
  for (const auto& [ticket, rank] : ranks) {
    EXPECT_EQ(CandidateOf(engine, ticket), candidates[ticket]);
    EXPECT_TRUE(engine.Tell(ticket, 10 + rank));
    for (std::size_t i = 0; i < mean.size(); ++i)
      expected[i] += 0.01 * rank * (candidates[ticket][i] - mean[i]) / 0.1 / (4 * 0.1);
  }
  EXPECT_FALSE(engine.Tell({0, 1}, 99));
  EXPECT_EQ(engine.Update().too_late, 1);
  EXPECT_THAT(MeanOf(engine), Pointwise(DoubleNear(1e-6), expected));
  Floats best(70);
  engine.Best(best);
  EXPECT_EQ(best, (candidates[{1, 1}]));
}

TEST(Stale, CartPoleIsSolvedWithAFifthMissingAndTheRestUpToTwoLate) {
  pb::NetworkConfig hidden;
  hidden.add_hidden(20);
  const internal::Network network(4, hidden, Discrete(2));
  const auto play = [&](const Floats& weights, std::int64_t episodes, std::uint64_t seed) {
    return TestPolicy(internal::PolicyState::MakePolicy(network, weights),
                      [] { return std::make_unique<internal::CartPole>(); }, {episodes, seed, 1})
        .mean;
  };
  int solved = 0;
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    Config config = LoadConfig(SALTUS_SOURCE_DIR "/demo/configs/cartpole.txtpb");
    config.Set("seed", std::to_string(seed));
    config.Set("quorum", "0");
    config.Set("open_es.max_staleness", "2");
    config.Set("stop.flat_generations", "0");
    Engine engine(config, network.layout(), network.InitialWeights(seed));
    std::mt19937 random(seed);
    std::map<std::int64_t, std::vector<std::pair<Ticket, double>>> arrivals;
    while (!engine.stopped()) {
      for (const Ticket ticket : engine.Ask()) {
        if (random() % 5 == 0) continue;
        const auto delay = static_cast<std::int64_t>(random() % 3);
        arrivals[ticket.generation + delay].emplace_back(
            ticket, play(CandidateOf(engine, ticket), 4, ticket.generation));
      }
      for (const auto& [ticket, fitness] : arrivals[engine.report().generation])
        ASSERT_TRUE(engine.Tell(ticket, fitness));
      engine.Update();
    }
    solved += static_cast<int>(play(MeanOf(engine), 100, 1000) >= 475);
  }
  RecordProperty("solved", solved);
  EXPECT_GE(solved, 8);
}

TEST(Log, ASamplerGivesTheEnginesCandidatesFromTheStartOfItsFile) {
  const TemporaryFolder folder;
  Engine engine = Lenient();
  TellAndUpdate(engine, {0, 1, 2, 3});
  engine.Save(folder / "search");
  const Sampler sampler = Sampler::Load(folder / "search");
  EXPECT_EQ(sampler.fingerprint(), engine.fingerprint());
  EXPECT_EQ(sampler.population(), 4);
  Floats values(3);
  sampler.Sample({1, 3}, values);
  EXPECT_EQ(values, CandidateOf(engine, {1, 3}));
  sampler.Mean(values);
  EXPECT_EQ(values, MeanOf(engine));
  EXPECT_TRUE(Refuses([&] { sampler.Sample({0, 3}, values); }, {"generation 1"}));
}

TEST(Log, AveragesATicketInAnyOrderToTheSameBits) {
  Engine expected = Lenient("goal: MINIMIZE");
  const std::uint64_t mark = expected.fingerprint();
  std::vector<LogEntry> log = {{mark, {0, 2}, 7}, {mark, {0, 3}, 1}, {mark, {0, 3}, NAN}};
  for (const float value : RandomFloats(30, 1)) log.push_back({mark, {0, 0}, 0.1 * value});
  std::mt19937 random(1);
  std::vector<double> best;
  TellAndUpdate(expected, {0, 8, 7, NAN});
  for (int order = 0; order < 10; ++order) {
    std::shuffle(log.begin(), log.end(), random);
    Engine engine = Lenient("goal: MINIMIZE");
    EXPECT_EQ(engine.TellLog(log), 33);
    engine.Tell({0, 1}, 8);
    best.push_back(engine.Update().best_ever);
    EXPECT_EQ(MeanOf(engine), MeanOf(expected));
  }
  double sum = 0;
  for (const float value : RandomFloats(30, 1)) sum += 0.1 * value;
  EXPECT_NEAR(best[0], sum / 30, 1e-15);
  EXPECT_THAT(best, testing::Each(best[0]));
}

TEST(Log, OneFromAnotherSearchIsRefusedWhole) {
  Engine engine = Lenient();
  const std::uint64_t first = engine.fingerprint();
  Engine branch = Lenient();
  engine.TellLog(std::vector<LogEntry>{{first, {0, 0}, 1}, {first, {0, 1}, 0}});
  engine.Update();
  TellAndUpdate(branch, {0, 1, 2, 3});
  const auto tell = [&](LogEntry entry) {
    return engine.TellLog(std::vector<LogEntry>{{first, {0, 2}, 1}, entry});
  };
  EXPECT_TRUE(Refuses(
      [&] {
        tell({Lenient("seed: 1").fingerprint(), {0, 3}, 0});
      },
      {"entry 1", "another search"}));
  EXPECT_TRUE(Refuses([&] { tell({branch.fingerprint(), {1, 3}, 0}); }, {"branched"}));
  EXPECT_TRUE(Refuses([&] { tell({first, {0, 4}, 0}); }, {"unknown ticket"}));
  EXPECT_EQ(tell({first, {0, 0}, 5}), 1);
  EXPECT_EQ(engine.report().too_late, 1);
  EXPECT_TRUE(Refuses([&] { tell({first, {0, 3}, 0}); }, {"told already"}));
}

// EvoKit's own update, by hand: its gradient is -sum(rank * noise) / N, for noise of size std.
TEST(EvoKit, ImportedSgdAndAdamTakeEvoKitsSteps) {
  for (const std::string type : {"sGd", "Adam"}) {
    Config config = ParseConfig(internal::ImportEvoKit(
        "gaussian_sampling { std: 0.5 } optimizer { type: '" + type +
            "' base_lr: 0.2 momentum: 0.75 beta1: 0.5 beta2: 0.9 epsilon: 0.01 }",
        "text"));
    config.Set("population", "3");
    Engine engine(config, Floats{1});
    double weight = 1;
    double velocity = 0;
    double square = 0;
    for (std::int64_t t = 1; t <= 3; ++t) {
      const double gradient = -(0.5 * (CandidateOf(engine, {t - 1, 0})[0] - weight) -
                                0.5 * (CandidateOf(engine, {t - 1, 2})[0] - weight)) /
                              3;
      const double keep = type == "Adam" ? 0.5 : 0.75;
      velocity = keep * velocity + (1 - keep) * gradient;
      square = 0.9 * square + 0.1 * gradient * gradient;
      weight -= 0.2 * (type == "Adam" ? velocity / (1 - std::pow(0.5, t)) /
                                            (std::sqrt(square / (1 - std::pow(0.9, t))) + 0.01)
                                      : velocity);
      TellAndUpdate(engine, {9, 5, 2});
      EXPECT_NEAR(MeanOf(engine)[0], weight, 1e-6) << type;
    }
  }
}

}  // namespace
}  // namespace saltus::test::late_results_test
