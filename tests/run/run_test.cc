#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "tests/support/support.h"

namespace saltus::test::run_test {
namespace {

double Square(std::span<const double> x) { return x[0] * x[0]; }
double Constant(std::span<const double> /*x*/) { return 1; }
const std::vector<double> kStart = {1};

Result<double> RunSquare(const std::string& text, const RunOptions& options = {}) {
  return Minimize(Square, kStart, ParseConfig("open_es {} " + text), options);
}

TEST(StopRules, EachEndsTheRunUnderItsOwnName) {
  const auto generations = RunSquare("stop { generations: 3 evaluations: 1e6 }");
  EXPECT_EQ(ToString(generations.stop_reason), "generations");
  EXPECT_EQ(generations.evaluations, 3 * 64);

  const auto target = RunSquare("stop { target: 0.25 }");
  EXPECT_EQ(ToString(target.stop_reason), "target");
  EXPECT_THAT(target.best_fitness, testing::AllOf(testing::Le(0.25), testing::Gt(0.1)));

  EXPECT_EQ(ToString(RunSquare("stop { seconds: 1e-9 }").stop_reason), "seconds");
  EXPECT_EQ(RunSquare("stop { generations: 0 }").mean, kStart);

  const auto flat = Minimize(Constant, kStart, ParseConfig("open_es {}"));
  EXPECT_EQ(ToString(flat.stop_reason), "flat");
  EXPECT_EQ(flat.generations, 10);
  EXPECT_EQ(Minimize(Constant, kStart, ParseConfig("open_es {} stop { flat_generations: 0 }"))
                .generations,
            1000);
}

TEST(StopRules, EvaluationsCountRepeatsAndAreNeverExceeded) {
  for (const int limit : {90, 119}) {
    std::atomic<int> calls = 0;
    const auto counted = [&](std::span<const double> x) { return ++calls, Square(x); };
    const auto result =
        Minimize(counted, kStart,
                 ParseConfig("open_es {} population: 10 repeats: 3 stop { evaluations: " +
                             std::to_string(limit) + "}"));
    EXPECT_EQ(result.stop_reason, StopReason::kEvaluations);
    EXPECT_EQ(result.evaluations, 90);
    EXPECT_EQ(calls, 90);
  }
}

TEST(Context, GivesEachEvaluationItsOwnSeedAndEachThreadItsOwnWorker) {
  const auto seeds_with = [](int threads) {
    Config config = ParseConfig("population: 20 repeats: 3 stop { generations: 5 }");
    config.Set("threads", std::to_string(threads));
    std::vector<std::atomic<bool>> busy(ThreadCount(config));
    std::mutex mutex;
    std::set<std::pair<std::uint64_t, Ticket>> seeds;
    Minimize(
        [&](std::span<const double> x, const Context& context) {
          EXPECT_FALSE(busy.at(context.worker).exchange(true));
          const std::lock_guard lock(mutex);
          seeds.emplace(context.seed, context.ticket);
          busy[context.worker] = false;
          return Square(x);
        },
        kStart, config);
    return seeds;
  };
  const auto seeds = seeds_with(1);
  std::set<std::uint64_t> distinct;
  for (const auto& seed : seeds) distinct.insert(seed.first);
  EXPECT_EQ(distinct.size(), 3U + 300U);
  EXPECT_EQ(seeds_with(3), seeds);
}

TEST(Repeats, AreAveragedAndOneFailureFailsTheCandidate) {
  std::size_t call = 0;
  const std::vector<double> values = {1, 2, 6, 0, NAN, 0};
  const auto result = Maximize(
      [&](std::span<const double> /*x*/) { return values.at(call++); }, kStart,
      ParseConfig("open_es {} threads: 1 population: 2 repeats: 3 stop { generations: 1 }"));
  EXPECT_EQ(result.best_fitness, 3);
  EXPECT_EQ(result.failures, 1);
}

TEST(Run, TheLowestMembersExceptionReachesTheCaller) {
  for (const std::string threads : {"1", "2", "3"}) {
    const TemporaryFolder folder;
    const auto objective = [](std::span<const double> x, const Context& context) {
      if (context.ticket == Ticket{2, 3} || context.ticket == Ticket{2, 6}) {
        throw std::out_of_range(std::to_string(context.ticket.member));
      }
      return Square(x);
    };
    EXPECT_THAT(
        [&] {
          Minimize(objective, kStart, ParseConfig("threads: " + threads),
                   {.folder = folder / "run"});
        },
        testing::ThrowsMessage<std::out_of_range>(testing::StrEq("3")));
    const std::string metrics = ReadFile(folder / "run/metrics.csv");
    EXPECT_EQ(std::count(metrics.begin(), metrics.end(), '\n'), 3);
  }
}

TEST(Run, EveryObserverSeesEveryReportAndOneCanStop) {
  std::vector<double> progress;
  const auto result = RunSquare("stop { generations: 8 }",
                                {.observers = {[](const Report& report) {
                                                 return report.generation == 2 ? Verdict::kStop
                                                                               : Verdict::kContinue;
                                               },
                                               [&](const Report& report) {
                                                 progress.push_back(report.progress);
                                                 return Verdict::kContinue;
                                               }}});
  EXPECT_EQ(result.stop_reason, StopReason::kObserver);
  EXPECT_THAT(progress, testing::ElementsAre(0.125, 0.25));
}

TEST(RunFolder, HoldsAConfigThatRepeatsTheRunAndTheWeights) {
  const TemporaryFolder folder;
  const auto result = RunSquare("seed: 4 stop { generations: 5 }", {.folder = folder / "deep/run"});
  EXPECT_EQ(Minimize(Square, kStart, LoadConfig(folder / "deep/run/config.txtpb")).mean,
            result.mean);
  std::vector<float> saved(1);
  LoadWeights(folder / "deep/run/weights.safetensors", {{"x", {1}}}, saved);
  EXPECT_EQ(saved[0], result.mean[0]);
  LoadWeights(folder / "deep/run/best.safetensors", {{"x", {1}}}, saved);
  EXPECT_EQ(saved[0], result.best[0]);
}

TEST(RunFolder, IsNeverOverwrittenOrShared) {
  const TemporaryFolder folder;
  const auto again = [&] { RunSquare("seed: 9", {.folder = folder / "run"}); };
  RunSquare("stop { generations: 1 }",
            {.folder = folder / "run", .observers = {[&](const Report& /*report*/) {
                                         EXPECT_TRUE(Refuses(again, {"in use"}));
                                         return Verdict::kContinue;
                                       }}});
  const std::string weights = ReadFile(folder / "run/weights.safetensors");
  EXPECT_TRUE(Refuses(again, {"already holds a run"}));
  EXPECT_EQ(ReadFile(folder / "run/weights.safetensors"), weights);
}

TEST(RunFolder, IsNotMadeForBadInput) {
  const TemporaryFolder folder;
  EXPECT_TRUE(Refuses(
      [&] { RunSquare("optimizer { parameter { name: 'y' } }", {.folder = folder / "run"}); },
      {"matches no tensor"}));
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
}

}  // namespace
}  // namespace saltus::test::run_test
