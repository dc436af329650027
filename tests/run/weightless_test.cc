#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::weightless_test {
namespace {

namespace fs = std::filesystem;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
const Layout kLayout = {{"w", {3, 2, 5}}, {"b", {19}}};

Config ConfigOf(const std::string& more) { return ParseConfig("seed: 4 population: 8 " + more); }

// One draw's noise for all tensors, by the rule in weightless.h.
std::vector<float> NoiseOf(const WeightlessPlan& plan, std::int64_t generation, std::int64_t draw) {
  std::vector<float> noise;
  for (std::size_t index = 0; index < plan.tensors().size(); ++index) {
    const TensorPlan& tensor = plan.tensors()[index];
    std::vector<float> factors(tensor.rank * tensor.pair_size);
    plan.Draw(generation, index, draw, factors);
    for (std::size_t row = 0; row < std::max<std::size_t>(tensor.rows, 1); ++row) {
      for (std::size_t column = 0; column < tensor.columns; ++column) {
        double sum = 0;
        for (const float* pair = factors.data(); pair < factors.data() + factors.size();
             pair += tensor.pair_size)
          sum += (tensor.rows == 0 ? 1 : pair[row]) * pair[tensor.b_offset + column];
        noise.push_back(static_cast<float>(sum / std::sqrt(tensor.rank)));
      }
    }
  }
  return noise;
}

double Fitness(std::span<const float> weights) {
  return -std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
}

// The simplest framework: weights in a vector, and plain SGD.
struct Model {
  WeightKeeper Keeper(const WeightlessPlan& plan) {
    return {.checksum = checksum,
            .apply =
                [this, plan](const WeightStep& step) {
                  applied.push_back(step);
                  for (std::size_t draw = 0; draw < step.coefficients.size(); ++draw) {
                    const auto noise = NoiseOf(plan, step.generation, static_cast<int>(draw));
                    const auto rate = static_cast<float>(step.learning_rates[0]);
                    for (std::size_t i = 0; i < weights.size(); ++i)
                      weights[i] -= rate * step.coefficients[draw] * noise[i];
                  }
                  return true;
                },
            .save =
                [this](const fs::path& path) {
                  WriteFile(path, {reinterpret_cast<const char*>(weights.data()),
                                   weights.size() * sizeof(float)});
                },
            .load =
                [this](const fs::path& path) {
                  ReadFile(path).copy(reinterpret_cast<char*>(weights.data()),
                                      weights.size() * sizeof(float));
                }};
  }

  std::vector<float> Member(const WeightlessPlan& plan, std::int64_t generation,
                            std::int64_t member) const {
    std::vector<float> own = NoiseOf(plan, generation, plan.mirrored() ? member / 2 : member);
    const double scale = plan.Sigma(generation) * (plan.mirrored() && member % 2 == 1 ? -1 : 1);
    for (std::size_t i = 0; i < own.size(); ++i)
      own[i] = weights[i] + static_cast<float>(scale) * own[i];
    return own;
  }

  RunSummary Train(const std::string& config, const RunOptions& options = {}) {
    WeightlessSearch search(ConfigOf(config), kLayout, options);
    search.Start(Keeper(search.plan()));
    while (!search.stopped()) {
      std::vector<double> fitness;
      const auto [first, count] = search.share();
      for (std::int64_t member = first; member < first + count; ++member)
        fitness.push_back(Fitness(Member(search.plan(), search.report().generation, member)));
      search.Update(fitness);
    }
    return search.Finish();
  }

  std::vector<float> weights = RandomFloats(kLayout.size(), 1);
  std::uint32_t checksum = 7;
  std::vector<WeightStep> applied;
};

std::vector<float> TrainedFor(int generations) {
  Model model;
  model.Train("stop { generations: " + std::to_string(generations) + " }");
  return model.weights;
}

TEST(Weightless, HasTheCandidatesAndTheStepsOfAnEngine) {
  for (const std::string noise : {"low_rank: 1", "low_rank: 3", "low_rank: 2 mirrored: false"}) {
    const std::string config =
        "goal: MAXIMIZE optimizer { sgd {} } stop { generations: 20 } open_es { " + noise + " }";
    Model model;
    Engine engine(ConfigOf(config), kLayout, model.weights);
    const WeightlessSearch search(ConfigOf(config), kLayout);
    while (!engine.stopped()) {
      std::vector<double> fitness;
      for (const Ticket ticket : engine.Ask()) {
        const std::vector<float> candidate = CandidateOf(engine, ticket);
        fitness.push_back(Fitness(candidate));
        if (ticket.generation > 0) continue;
        EXPECT_THAT(model.Member(search.plan(), 0, ticket.member),
                    Pointwise(FloatNear(1e-6), candidate));
      }
      TellAndUpdate(engine, fitness);
    }
    EXPECT_EQ(model.Train(config).evaluations, 160);
    EXPECT_THAT(model.weights, Pointwise(FloatNear(1e-5), MeanOf(engine))) << noise;
  }
}

TEST(Weightless, DrawsInChunksAreTheDrawsOneByOne) {
  const WeightlessPlan plan = WeightlessSearch(ConfigOf("open_es { low_rank: 2 }"), kLayout).plan();
  const std::size_t size = 2 * plan.tensors()[0].pair_size;
  std::vector<float> three(3 * size);
  std::vector<float> last(size);
  plan.Draw(5, 0, 1, three);
  plan.Draw(5, 0, 3, last);
  EXPECT_EQ(last, std::vector(three.end() - std::ssize(last), three.end()));
  EXPECT_TRUE(Refuses([&] { plan.Draw(5, 0, 2, three); }, {"a generation has 4"}));
  EXPECT_TRUE(Refuses([&] { plan.Draw(5, 2, 0, last); }, {"no tensor 2"}));
  EXPECT_TRUE(Refuses([&] { plan.Draw(-1, 0, 0, last); }, {"no generation -1"}));
  last.pop_back();
  EXPECT_TRUE(Refuses([&] { plan.Draw(5, 0, 0, last); }, {"the buffer has"}));
}

TEST(Weightless, EachRowLosesItsMedianBeforeTheRowsAreAveraged) {
  WeightlessSearch search(
      ParseConfig("population: 3 open_es { sigma: 0.5 mirrored: false shaping: NONE }"), kLayout);
  Model model;
  search.Start(model.Keeper(search.plan()));
  // The medians are 2 and 100, so the gains are -0.5, 3 and 0, and their mean is 5 / 6.
  // The gradient divides by the population times sigma, which is 1.5.
  const Report& report = search.Update(std::vector<double>{1, 100, 2, 106, 4, 98}, 2);
  EXPECT_THAT(
      model.applied.at(0).coefficients,
      ElementsAre(FloatNear(8 / 9.0, 1e-6), FloatNear(-13 / 9.0, 1e-6), FloatNear(5 / 9.0, 1e-6)));
  EXPECT_EQ(report.fitness_best, 54);
  EXPECT_THAT(report.fitness_mean, DoubleNear(311 / 6.0, 1e-12));
}

TEST(Weightless, AGenerationOfFailuresTakesNoStepAndAMistakeChangesNothing) {
  WeightlessSearch search(ConfigOf(""), kLayout);
  const std::vector<double> sound = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_TRUE(Refuses([&] { search.Update(sound); }, {"has not been started"}));
  Model model;
  search.Start(model.Keeper(search.plan()));
  EXPECT_TRUE(Refuses([&] { search.Update(sound, 2); }, {"2 fitnesses for each of 8"}));
  EXPECT_EQ(search.Update(std::vector(8, kNan)).failures, 8);
  search.Update(sound);
  ASSERT_EQ(model.applied.size(), 1);
  EXPECT_EQ(model.applied[0].generation, 1);
  EXPECT_EQ(model.applied[0].count, 1);
  EXPECT_EQ(search.Finish().generations, 2);
  EXPECT_TRUE(Refuses([&] { search.Update(sound); }, {"has ended"}));
}

TEST(Weightless, AResumeAndALogReplayTheSameSteps) {
  for (const int period : {0, 3}) {
    const TemporaryFolder folder;
    const std::string task = "task { module { snapshot_every: " + std::to_string(period) + " } }";
    Model().Train(task + "stop { generations: 7 }", {.folder = folder / "run"});
    Model resumed;
    resumed.Train(task + "stop { generations: 11 }", {.folder = folder / "run", .resume = true});
    EXPECT_EQ(resumed.weights, TrainedFor(11));
    EXPECT_EQ(resumed.applied.front().generation, period == 0 ? 0 : 6);

    const WeightlessLog log(folder / "run");
    EXPECT_EQ(log.generations(), 11);
    for (const int generations : {0, 4, 9, 11}) {
      Model loaded;
      log.Replay(loaded.Keeper(log.plan()), generations);
      EXPECT_EQ(loaded.weights, generations == 0 ? Model().weights : TrainedFor(generations));
    }
  }
}

TEST(Weightless, OtherStartWeightsAndADamagedLogAreRefused) {
  const TemporaryFolder folder;
  const RunOptions again = {.folder = folder / "run", .resume = true};
  Model().Train("stop { generations: 5 } checkpoint { every_seconds: 0 }", again);
  Model other;
  other.checksum = 8;
  EXPECT_TRUE(Refuses([&] { other.Train("", again); }, {"other weights"}));
  EXPECT_TRUE(other.applied.empty());

  std::string bytes = ReadFile(folder / "run/fitness.bin");
  bytes.back() ^= 1;
  WriteFile(folder / "run/fitness.bin", bytes);
  EXPECT_TRUE(Refuses([&] { WeightlessLog(folder / "run"); }, {"fitness.bin", "damaged"}));
  // The older checkpoint does not reach the damaged generation.
  Model resumed;
  resumed.Train("stop { generations: 6 }", again);
  EXPECT_EQ(resumed.weights, TrainedFor(6));
}

TEST(Weightless, RanksEndWithTheWeightsOfOneProcess) {
  const TemporaryFolder folder;
  for (const int generations : {4, 9}) {
    const std::vector<float> expected = TrainedFor(generations);
    OnRanks(3, [&](const Ranks& ranks) {
      Model model;
      model.Train("stop { generations: " + std::to_string(generations) + " }",
                  {.folder = folder / "run", .resume = true, .ranks = ranks});
      EXPECT_EQ(model.weights, expected);
    });
  }
}

TEST(Weightless, SettingsThatWouldHaveNoEffectAreRefused) {
  const std::map<std::string, std::string> refused = {
      {"cma_es {}", "open_es"},
      {"variable { name: 'x' }", "variable"},
      {"quorum: 0.5", "quorum"},
      {"optimizer { frozen: true }", "freezes every tensor"},
      {"task { control { environment: 'cartpole' } }", "task"}};
  for (const auto& [config, word] : refused) {
    const Config parsed = ConfigOf(config);
    EXPECT_TRUE(Refuses([&] { WeightlessSearch(parsed, kLayout); }, {word})) << config;
  }
  const Config decay = ConfigOf("optimizer { weight_decay: 1 decay_toward: START }");
  EXPECT_TRUE(Refuses([&] { Engine(decay, kLayout, Model().weights); }, {"decay_toward"}));
  EXPECT_TRUE(Refuses([&] { MakeOptimizer(decay); }, {"decay_toward"}));
}

}  // namespace
}  // namespace saltus::test::weightless_test
