#include <atomic>
#include <thread>

#include "tasks/src/functions/functions.h"
#include "tests/support/collectors.h"
#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::ranks_test {
namespace {

using internal::Sphere;
using Point = std::span<const float>;
using testing::HasSubstr;
using testing::ThrowsMessage;

Config With(const std::string& more, int generations = 4) {
  Config config = ParseConfig("population: 38 threads: 1 " + more);
  config.Set("stop.generations", std::to_string(generations));
  return config;
}

TEST(Ranks, AnyNumberGivesThePlainResultAndScoresEachTicketOnce) {
  for (const std::string& strategy : EveryStrategyAndCollector()) {
    // With 5 parameters, most ranks get an empty range of the gradient.
    for (const std::size_t dimension : {5, 333}) {
      const auto plain = MinimizeAny(Sphere, RandomFloats(dimension, 1), With(strategy));
      for (const int count : {1, 2, 3, 7}) {
        std::atomic<std::int64_t> calls = 0;
        const auto counted = [&](Point x) { return ++calls, Sphere(x); };
        OnRanks(
            count,
            [&](const Ranks& ranks) {
              Config config = With(strategy);
              config.Set("threads", std::to_string(1 + ranks->rank() % 2));
              const auto shared =
                  MinimizeAny(counted, RandomFloats(dimension, 1), config, {.ranks = ranks});
              EXPECT_EQ(shared.mean, plain.mean) << strategy;
              EXPECT_EQ(shared.best, plain.best) << strategy;
              if (plain.front) {
                EXPECT_EQ(shared.front->points, plain.front->points);
              } else if (plain.archive) {
                EXPECT_EQ(shared.archive->points, plain.archive->points);
              }
            },
            /*any_thread=*/dimension > 5);
        EXPECT_EQ(calls, plain.evaluations);
      }
    }
  }
}

TEST(Ranks, AllKeepTheBestOfAGenerationThatWasCutShort) {
  for (const int count : {1, 3}) {
    std::atomic<bool> interrupt = false;
    std::vector<float> found;
    const auto lucky = [&](Point x, const Context& context) {
      if (context.ticket != Ticket{2, 30}) return Sphere(x);
      found.assign(x.begin(), x.end());
      interrupt = true;
      return -1.0;
    };
    std::vector<Result<float>> results(count);
    OnRanks(count, [&](const Ranks& ranks) {
      results[ranks->rank()] = Minimize(lucky, RandomFloats(5, 1), With("open_es {}"),
                                        {.interrupt = &interrupt, .ranks = ranks});
    });
    for (const Result<float>& result : results) {
      EXPECT_EQ(result.stop_reason, StopReason::kInterrupted);
      EXPECT_EQ(result.generations, 2);
      EXPECT_EQ(result.best_fitness, -1);
      EXPECT_EQ(result.best, found);
    }
  }
}

TEST(Ranks, ThereMayBeMoreThanMembers) {
  const Config config = ParseConfig("open_es {} population: 2 threads: 1 stop { generations: 9 }");
  const auto plain = Minimize(Sphere, RandomFloats(3, 1), config);
  OnRanks(5, [&](const Ranks& ranks) {
    EXPECT_EQ(Minimize(Sphere, RandomFloats(3, 1), config, {.ranks = ranks}).mean, plain.mean);
  });
}

TEST(Ranks, OneThatIsHeldUpLeavesItsWorkToTheOthers) {
  for (const int slow : {0, 1}) {
    std::atomic<int> by_others = 0;
    OnRanks(2, [&](const Ranks& ranks) {
      const auto objective = [&](Point x) {
        // It cannot finish its first pair until the other has scored all the rest.
        while (ranks->rank() == slow && by_others < 36) std::this_thread::yield();
        by_others += static_cast<int>(ranks->rank() != slow);
        return Sphere(x);
      };
      Minimize(objective, RandomFloats(3, 1), With("open_es {}", 1), {.ranks = ranks});
    });
    EXPECT_EQ(by_others, 36);
  }
}

TEST(Ranks, AnErrorOnAnyReachesAllAndTheRunResumes) {
  const auto plain = Minimize(Sphere, RandomFloats(70, 1), With("open_es {}"));
  for (const int culprit : {0, 1, 2}) {
    for (const bool in_observer : {false, true}) {
      const TemporaryFolder folder;
      OnRanks(3, [&](const Ranks& ranks) {
        const auto fail_if = [&](bool now) {
          if (now && ranks->rank() == culprit) throw std::out_of_range("the simulator broke");
        };
        const auto objective = [&](Point x) { return fail_if(!in_observer), Sphere(x); };
        const auto observer = [&](const Report& report) {
          return fail_if(report.generation == 2), Verdict::kContinue;
        };
        const auto run = [&] {
          Minimize(objective, RandomFloats(70, 1), With("open_es {}"),
                   {.folder = folder / "run", .observers = {observer}, .ranks = ranks});
        };
        if (ranks->rank() == culprit) {
          EXPECT_THROW(run(), std::out_of_range);
        } else {
          EXPECT_THAT(run, ThrowsMessage<std::runtime_error>("rank " + std::to_string(culprit) +
                                                             ": the simulator broke"));
        }
      });
      OnRanks(2, [&](const Ranks& ranks) {
        // Only rank 0 can reach the folder.
        const RunOptions options{.folder = ranks->rank() == 0 ? folder / "run" : "/dev/null/run",
                                 .resume = true,
                                 .ranks = ranks};
        EXPECT_EQ(Minimize(Sphere, RandomFloats(70, 2), With("open_es {}"), options).mean,
                  plain.mean);
      });
    }
  }
}

TEST(Ranks, WhatDiffersAmongThemIsRefusedOnAll) {
  const TemporaryFolder folder;
  OnRanks(3, [&](const Ranks& ranks) {
    const bool odd = ranks->rank() == 2;
    const auto run = [&](const std::string& more, std::size_t dimension, std::uint32_t start) {
      return [=, &folder, &ranks] {
        Minimize(Sphere, RandomFloats(dimension, start), With(more),
                 {.folder = folder / "run", .ranks = ranks});
      };
    };
    EXPECT_TRUE(Refuses(run(odd ? "seed: 2" : "", 4, 1), {"seed", "is 2 now, but 0 on rank 0"}));
    EXPECT_TRUE(Refuses(run(odd ? "optimizer { learning_rate: 2 }" : "optimizer {}", 4, 1),
                        {"learning_rate"}));
    EXPECT_TRUE(Refuses(run(odd ? "goal: MAXIMIZE" : "", 4, 1), {"contradicts"}));
    EXPECT_TRUE(Refuses(run("", 4, odd ? 2 : 1), {"ranks 0 and 2 differ in their start"}));
    EXPECT_TRUE(Refuses(run("", odd ? 5 : 4, 1), {"ranks 0 and 2 differ in their start"}));
  });
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
}

TEST(Ranks, StatesThatComeApartEndTheRun) {
  static thread_local float bias = 0;
  RegisterRule("unrepeatable",
               {.compute_direction = [](const RuleStep& step) { step.direction[0] += bias; }});
  OnRanks(2, [&](const Ranks& ranks) {
    bias = static_cast<float>(ranks->rank());
    const Config config = With("optimizer { custom { name: 'unrepeatable' } }");
    EXPECT_THAT(
        [&] { Minimize(Sphere, RandomFloats(4, 1), config, {.ranks = ranks}); },
        ThrowsMessage<std::runtime_error>(HasSubstr("differ in their state after generation 1")));
  });
}

TEST(Ranks, OneRanksObserverOrInterruptStopsAll) {
  for (const bool by_interrupt : {false, true}) {
    OnRanks(3, [&](const Ranks& ranks) {
      std::atomic<bool> interrupt = false;
      const auto observer = [&](const Report& report) {
        if (ranks->rank() != 1 || report.generation < 2) return Verdict::kContinue;
        interrupt = by_interrupt;
        return by_interrupt ? Verdict::kContinue : Verdict::kStop;
      };
      const auto result =
          Minimize(Sphere, RandomFloats(4, 1), With(""),
                   {.observers = {observer}, .interrupt = &interrupt, .ranks = ranks});
      EXPECT_EQ(result.generations, 2);
      EXPECT_EQ(result.stop_reason,
                by_interrupt ? StopReason::kInterrupted : StopReason::kObserver);
    });
  }
}

TEST(Ranks, AllKeepRankZerosTime) {
  std::array<Result<float>, 3> results;
  OnRanks(3, [&](const Ranks& ranks) {
    results[ranks->rank()] = Minimize(Sphere, RandomFloats(4, 1),
                                      With("stop { seconds: 0.02 }", 100000), {.ranks = ranks});
  });
  for (const Result<float>& result : results) {
    EXPECT_EQ(result.seconds, results[0].seconds);
    EXPECT_EQ(result.mean, results[0].mean);
  }
}

}  // namespace
}  // namespace saltus::test::ranks_test
