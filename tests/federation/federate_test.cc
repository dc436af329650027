#include <cmath>
#include <set>

#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::federate_test {
namespace {

using Floats = std::vector<float>;
using Clients = std::vector<std::shared_ptr<Client>>;
using testing::ElementsAre;
using testing::HasSubstr;

const Layout kLayout = {{"w", {1}}, {"b", {1}}};

// Adds its own number to both weights. Its test score is that number, plus b.
struct Adder : Client {
  Adder(float own_number, std::int64_t own_samples, std::int64_t own_tests = 0)
      : number(own_number), samples(own_samples), tests(own_tests) {}

  std::int64_t Samples() const override { return samples; }
  Answer Train(std::span<const float> weights, const Round& round) override {
    rounds.push_back(round);
    Answer answer{{weights[0] + number, weights[1] + number}, samples, number};
    spoil(answer, round);
    return answer;
  }
  ClientScore Test(std::span<const float> weights) override { return {number + weights[1], tests}; }
  Moments Describe() const override { return {samples, {number}, {0}}; }
  void Prepare(const Moments& all) override { normalizer = all; }

  float number;
  std::int64_t samples;
  std::int64_t tests;
  std::function<void(Answer&, const Round&)> spoil = [](Answer&, const Round&) {};
  std::vector<Round> rounds;
  Moments normalizer;
};

std::shared_ptr<Adder> Add(Clients& clients, float number, std::int64_t samples,
                           std::int64_t tests = 0) {
  const auto client = std::make_shared<Adder>(number, samples, tests);
  clients.push_back(client);
  return client;
}

FederationResult Rounds(int count, const Clients& clients, const std::string& text,
                        const RunOptions& options = {}) {
  Config config = ParseConfig(text);
  config.Set("stop.generations", std::to_string(count));
  return Federate(clients, kLayout, Floats{0, 0}, config, options);
}

// Their answers depend on the seed, and one fails now and then.
Clients Varied() {
  Clients clients;
  for (int i = 0; i < 9; ++i) {
    Add(clients, 0.1F * static_cast<float>(i), i + 1, 2)->spoil = [](Answer& answer,
                                                                     const Round& round) {
      if (round.seed % 7 == 0) throw std::runtime_error("offline");
      answer.values[0] += std::sin(answer.values[1] + static_cast<float>(round.seed % 100));
    };
  }
  return clients;
}
constexpr const char* kVaried =
    "optimizer { adam {} } federation { per_round: 4 private_tensors: 'b' test_every: 2 } ";

TEST(Federate, LeavesOutFailuresAndNormalisesOverTheRest) {
  Clients clients;
  Add(clients, 4, 1);
  Add(clients, 8, 3);
  Add(clients, 99, 50)->spoil = [](Answer&, const Round&) { throw std::runtime_error("battery"); };
  Add(clients, 99, 50)->spoil = [](Answer& answer, const Round&) { answer.values[1] = NAN; };
  Add(clients, 99, 50)->spoil = [](Answer& answer, const Round&) { answer.values.pop_back(); };
  std::vector<std::string> notices;
  const auto result = Rounds(
      2, clients, "", {.notices = [&](const std::string& text) { notices.push_back(text); }});
  EXPECT_THAT(result.weights, ElementsAre(14, 14));
  EXPECT_EQ(result.evaluations, 10);
  EXPECT_EQ(result.failures, 6);
  EXPECT_EQ(result.best_fitness, 7);
  EXPECT_EQ(notices.at(0), "client 2 is left out of round 1: it threw \"battery\"");
  EXPECT_THAT(Rounds(1, clients, "federation { aggregation: SUM }").weights, ElementsAre(12, 12));

  const auto blocked = Rounds(100, clients, "quorum: 0.5");
  EXPECT_THAT(blocked.weights, ElementsAre(0, 0));
  EXPECT_EQ(blocked.stop_reason, StopReason::kFailed);
  EXPECT_EQ(blocked.generations, 5);
}

TEST(Federate, ChoosesClientsBySeedAmongThoseWithEnoughSamples) {
  const auto chosen = [](const std::string& seed) {
    Clients clients;
    for (int i = 0; i < 8; ++i) Add(clients, 1, i);
    Rounds(40, clients, "federation { per_round: 2 min_samples: 3 } seed: " + seed);
    std::vector<std::set<std::int64_t>> rounds(40);
    std::set<std::uint64_t> seeds;
    for (const auto& client : clients) {
      const Adder& adder = static_cast<Adder&>(*client);
      EXPECT_EQ(adder.rounds.empty(), adder.samples < 3);
      for (const Round& round : adder.rounds) {
        rounds[round.number].insert(round.client);
        seeds.insert(round.seed);
      }
    }
    EXPECT_THAT(rounds, testing::Each(testing::SizeIs(2)));
    EXPECT_EQ(seeds.size(), 80U);
    return rounds;
  };
  EXPECT_EQ(chosen("0"), chosen("0"));
  EXPECT_NE(chosen("0"), chosen("1"));
}

TEST(Federate, ClientsKeepPrivateTensorsAndAreTestedBySamples) {
  Clients clients;
  Add(clients, 4, 1, 1);
  Add(clients, 8, 3);
  const auto held_out = Add(clients, 20, 0, 3);
  const auto result = Rounds(2, clients, "federation { private_tensors: 'b' }");
  EXPECT_THAT(result.weights, ElementsAre(14, 0));
  EXPECT_THAT(result.private_weights, ElementsAre(Floats{8}, Floats{16}, Floats{0}));
  EXPECT_EQ(result.test_fitness, (1 * 12 + 3 * 20) / 4.0);
  EXPECT_TRUE(held_out->rounds.empty());
  // The samples are 4, 8, 8 and 8.
  EXPECT_THAT(held_out->normalizer, testing::FieldsAre(4, ElementsAre(7), ElementsAre(12)));
  EXPECT_EQ(result.normalizer.mean, held_out->normalizer.mean);
}

TEST(Federate, KeepsTheWeightsThatTestedBestAndStopsAtItsTarget) {
  Clients clients;
  Add(clients, 1, 1, 1);
  EXPECT_THAT(Rounds(5, clients, "federation { test_every: 2 }").best_weights, ElementsAre(2, 2));
  const auto result =
      Rounds(50, clients, "goal: MAXIMIZE stop { target: 4.5 } federation { test_every: 1 }");
  EXPECT_EQ(result.stop_reason, StopReason::kTarget);
  EXPECT_THAT(result.best_weights, ElementsAre(4, 4));
  EXPECT_EQ(Rounds(50, Varied(), "stop { evaluations: 26 }").evaluations, 18);
}

TEST(Federate, HandsAClientItsOwnConfig) {
  Clients clients;
  const auto client = Add(clients, 1, 1);
  Rounds(1, clients,
         "open_es { sigma: 3 } federation { local_steps: 7 client_optimizer { learning_rate: 0.5 "
         "sgd {} } }");
  const Round& round = client->rounds.at(0);
  EXPECT_EQ(round.local_steps, 7);
  Floats weights = {1};
  Optimizer(round.config).Update("w", weights, Floats{4});
  EXPECT_THAT(weights, ElementsAre(-1));
  Engine engine(round.config, weights);
  EXPECT_EQ(engine.report().sigma, 3);
  EXPECT_THAT(round.config.ToText(), HasSubstr("seed: " + std::to_string(round.seed)));
  EXPECT_THAT(round.config.ToText(), HasSubstr("generations: 7"));
}

TEST(Federate, ThreadsRanksAndResumesChangeNothing) {
  const TemporaryFolder folder;
  const auto files = [&](const std::string& run) {
    return ReadFile(folder / run / "weights.safetensors") +
           ReadFile(folder / run / "best.safetensors") +
           ReadFile(folder / run / "clients.safetensors");
  };
  const std::string config = kVaried;
  const auto plain = Rounds(9, Varied(), config + "threads: 1", {.folder = folder / "plain"});
  EXPECT_GT(plain.failures, 0);
  Rounds(3, Varied(), config + "threads: 3", {.folder = folder / "parts"});
  for (const int count : {3, 2}) {
    OnRanks(count, [&](const Ranks& ranks) {
      // First each client is on one rank only, and then on all.
      Clients clients = Varied();
      for (int i = 0; count == 3 && i < 9; ++i) {
        if (i % 3 != ranks->rank()) clients[i] = nullptr;
      }
      const auto result = Rounds(count == 3 ? 6 : 9, clients, config,
                                 {.folder = folder / "parts", .resume = true, .ranks = ranks});
      if (count == 3) return;
      EXPECT_EQ(result.private_weights, plain.private_weights);
      EXPECT_EQ(result.test_fitness, plain.test_fitness);
      EXPECT_EQ(result.failures, plain.failures);
    });
  }
  EXPECT_TRUE(files("parts") == files("plain"));
}

TEST(Federate, AnInterruptDropsTheRoundUnderWay) {
  const TemporaryFolder folder;
  std::atomic<bool> interrupt = false;
  Clients clients;
  Add(clients, 4, 1);
  Add(clients, 8, 3)->spoil = [&](Answer&, const Round& round) { interrupt = round.number == 1; };
  const std::string config = "federation { private_tensors: 'b' }";
  const auto stopped =
      Rounds(3, clients, config, {.folder = folder / "run", .interrupt = &interrupt});
  EXPECT_EQ(stopped.stop_reason, StopReason::kInterrupted);
  EXPECT_THAT(stopped.private_weights, ElementsAre(Floats{4}, Floats{8}));
  EXPECT_THAT(Rounds(3, clients, config, {.folder = folder / "run", .resume = true}).weights,
              ElementsAre(21, 0));
  clients.push_back(clients[0]);
  EXPECT_TRUE(
      Refuses([&] { Rounds(4, clients, config, {.folder = folder / "run", .resume = true}); },
              {"2 clients, not 3"}));
}

TEST(Federate, RefusesWhatCannotWork) {
  const auto refuses = [](const std::string& config, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses([&] { Rounds(1, Varied(), config); }, words));
  };
  refuses("federation { clients: 4 }", {"federation.clients = 4", "there are 9"});
  refuses("federation { per_round: 5 min_samples: 6 }", {"per_round = 5", "only 4 of the 9"});
  refuses("federation { min_samples: 10 }", {"the most is 9"});
  refuses("federation { aggregation: GRADIENT local_steps: 2 }", {"local_steps", "no effect"});
  refuses("federation { client_optimizer { sgd { nesterov: true } } }",
          {"line 1: federation.client_optimizer.sgd.nesterov"});
  refuses("population: 8", {"population", "no effect"});
  refuses("stop { evaluations: 8 }", {"at least 9"});
  EXPECT_TRUE(Refuses([] { Rounds(1, {}, ""); }, {"at least one client"}));
  EXPECT_TRUE(Refuses([] { Rounds(1, {Varied()[0], nullptr}, ""); }, {"client 1 is null"}));
  EXPECT_TRUE(Refuses([] { Engine(ParseConfig("federation {}"), Floats{1}); },
                      {"federation", "no effect"}));
}

}  // namespace
}  // namespace saltus::test::federate_test
