#include <atomic>
#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>
#include <regex>
#include <set>
#include <thread>

#include "run/src/folder/checkpoint_files.h"
#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::asynchronous_test {
namespace {

namespace fs = std::filesystem;
using Doubles = std::vector<double>;

double Bowl(std::span<const double> x) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += (1.0 + i) * (x[i] - 1) * (x[i] - 1);
  return sum;
}

class Asynchronous : public testing::TestWithParam<std::string> {
 protected:
  // Some members wait until others have overtaken them, and some fail on their first seed.
  Outputs Score(std::span<const double> x, const Context& context) {
    std::unique_lock lock(mutex_);
    ++calls_[{context.ticket, context.seed}];
    const std::size_t wanted = calls_.size() + 12;
    called_.notify_all();
    if (overtakes_ && context.ticket.member == 1 && context.ticket.generation % 4 == 0 &&
        context.ticket.generation < 5)
      called_.wait(lock, [&] { return calls_.size() >= wanted || interrupt_; });
    if (calls_.size() == interrupt_at_) interrupt_ = true;
    return {{"cost", context.seed % 11 == 0 ? NAN : Bowl(x)}, {"first", x[0]}};
  }

  Result<double> Run(const std::string& more, const Ranks& ranks = {}) {
    const auto f = [&](std::span<const double> x, const Context& context) {
      return Score(x, context);
    };
    return Minimize(f, Doubles{3, 2, 0},
                    ParseConfig("objective { name: 'cost' } population: 6 " + GetParam() + more),
                    {.folder = run_,
                     .resume = true,
                     .interrupt = &interrupt_,
                     .notices = [&](const std::string& text) { notices_ += text; },
                     .ranks = ranks});
  }
  Result<double> RunFreely(int threads, const Ranks& ranks = {}) {
    return Run(" asynchronous: true stop { generations: 14 } threads: " + std::to_string(threads),
               ranks);
  }

  void KeepOnlyTheJournal() {
    for (const fs::path& checkpoint : internal::ListCheckpoints(run_)) fs::remove(checkpoint);
    fs::remove(run_ / "weights.safetensors");
    calls_.clear();
    overtakes_ = false;
  }

  std::vector<std::string> Files() const {
    return {ReadFile(run_ / "weights.safetensors"), ReadFile(run_ / "best.safetensors"),
            ReadFile(run_ / "evaluations.csv"), ReadFile(run_ / "journal.txt")};
  }

  TemporaryFolder folder_;
  fs::path run_ = folder_ / "run";
  std::mutex mutex_;
  std::condition_variable called_;
  std::map<std::pair<Ticket, std::uint64_t>, int> calls_;
  bool overtakes_ = true;
  std::size_t interrupt_at_ = 0;
  std::atomic<bool> interrupt_ = false;
  std::string notices_;
};

INSTANTIATE_TEST_SUITE_P(
    Streamers, Asynchronous,
    testing::Values("cma_es {}", "open_es {}",
                    "cma_es { covariance: LIMITED } repeats: 2 retries: 1",
                    "cma_es { covariance: DIAGONAL } constraint { name: 'first' lower: 2 }",
                    "cma_es { restarts: IPOP tol_x: 0.7 population_factor: 1.2 }",
                    "open_es { mirrored: false } variable { name: 'a' lower: 0 upper: 5 } "
                    "variable { name: 'b' lower: 0 upper: 5 integer: true } variable { name: 'c' }",
                    "cma_es {} variable { name: 'a' lower: 0 upper: 5 integer: true } "
                    "variable { name: 'b' choice: ['p', 'q', 'r'] } variable { name: 'c' }"));

TEST_P(Asynchronous, WithOneWorkerIsTheOrdinarySearch) {
  overtakes_ = false;
  const auto free = RunFreely(1);
  fs::remove_all(run_);
  const auto ordinary = Run(" stop { generations: 14 }");
  EXPECT_EQ(std::tie(free.mean, free.best, free.evaluations, free.failures, free.outputs),
            std::tie(ordinary.mean, ordinary.best, ordinary.evaluations, ordinary.failures,
                     ordinary.outputs));
}

TEST_P(Asynchronous, AReplayGivesTheSameBytesOnThreadsAndRanks) {
  const auto first = RunFreely(5);
  const auto files = Files();
  for (const int ranks : {1, 3}) {
    KeepOnlyTheJournal();
    OnRanks(ranks,
            [&](const Ranks& all) { EXPECT_EQ(RunFreely(2, all).evaluations, first.evaluations); });
    EXPECT_EQ(Files(), files);
    EXPECT_THAT(calls_, testing::IsEmpty());
  }
}

TEST_P(Asynchronous, ARunOnRanksReplaysAlone) {
  OnRanks(
      3, [&](const Ranks& ranks) { RunFreely(2, ranks); }, false);
  const auto files = Files();
  KeepOnlyTheJournal();
  RunFreely(1);
  EXPECT_EQ(Files(), files);
  EXPECT_THAT(calls_, testing::IsEmpty());
}

TEST_P(Asynchronous, InterruptsRepeatNoEvaluationAndTheWholeReplays) {
  for (const std::size_t at : {9, 23, 38, 52}) {
    interrupt_at_ = std::max(at, calls_.size() + 1);
    interrupt_ = false;
    RunFreely(3 + static_cast<int>(at % 3));
  }
  interrupt_ = overtakes_ = false;
  RunFreely(2);
  EXPECT_THAT(calls_, testing::Each(testing::Pair(testing::_, 1)));
  const auto files = Files();
  KeepOnlyTheJournal();
  interrupt_at_ = 0;
  RunFreely(1);
  EXPECT_EQ(Files(), files);
  EXPECT_THAT(calls_, testing::IsEmpty());
}

using AsynchronousCma = Asynchronous;
INSTANTIATE_TEST_SUITE_P(One, AsynchronousCma, testing::Values("cma_es {}"));

TEST_P(AsynchronousCma, AJournalCutAnywhereRepeatsOnlyWhatItLacks) {
  RunFreely(4);
  const std::string journal = ReadFile(run_ / "journal.txt");
  for (std::size_t end = 0; (end = journal.find('\n', end + 700)) != std::string::npos;) {
    KeepOnlyTheJournal();
    const std::string cut = journal.substr(0, end + 1);
    WriteFile(run_ / "journal.txt", cut);
    const std::regex seed(" seed: ");
    const auto kept = std::distance(std::sregex_iterator(cut.begin(), cut.end(), seed), {});
    EXPECT_EQ(RunFreely(1).evaluations, 85);
    EXPECT_EQ(kept + std::ssize(calls_), 85);
  }
}

TEST_P(AsynchronousCma, ALostEvaluationIsMadeAgainAndALostArrivalIsMentioned) {
  const auto first = RunFreely(4);
  std::string journal = ReadFile(run_ / "journal.txt");
  journal[journal.find(" generation: 3 member: 2 ")] = '?';
  KeepOnlyTheJournal();
  WriteFile(run_ / "journal.txt", journal);
  EXPECT_EQ(RunFreely(1).mean, first.mean);
  EXPECT_EQ(calls_.size(), 1);

  journal[journal.find("arrival { number: 30 ")] = '?';
  KeepOnlyTheJournal();
  WriteFile(run_ / "journal.txt", journal);
  const auto branched = RunFreely(3);
  EXPECT_THAT(notices_, testing::HasSubstr("leaves its journal"));
  EXPECT_EQ(branched.generations, 14);
}

TEST_P(AsynchronousCma, CountsEveryEvaluationAndCanBeExtended) {
  for (const int budget : {100, 131}) {
    const auto result =
        Run(" asynchronous: true threads: 9 stop { evaluations: " + std::to_string(budget) + " }");
    EXPECT_EQ(result.stop_reason, StopReason::kEvaluations);
    EXPECT_THAT(result.evaluations, testing::AllOf(testing::Gt(budget - 6), testing::Le(budget)));
    EXPECT_EQ(result.evaluations, std::ssize(calls_));
    EXPECT_EQ(result.history->size(), calls_.size());
    double best = INFINITY;
    for (std::size_t row = 0; row < calls_.size(); ++row) {
      if (result.history->causes[row].empty())
        best = std::min(best, Bowl(result.history->point(row)));
    }
    EXPECT_EQ(result.best_fitness, best);
  }
}

TEST(AsynchronousRun, AnExceptionIsSavedAroundAndComesOut) {
  const TemporaryFolder folder;
  std::atomic<int> calls = 0;
  const auto f = [&](std::span<const double> x) {
    if (++calls == 20) throw std::domain_error("no licence");
    return Bowl(x);
  };
  const auto run = [&](const Ranks& ranks) {
    return Minimize(
        f, Doubles{3, 2},
        ParseConfig("asynchronous: true threads: 3 population: 6 stop { generations: 8 }"),
        {.folder = folder / "run", .resume = true, .ranks = ranks});
  };
  EXPECT_THROW(run({}), std::domain_error);
  EXPECT_EQ(run({}).evaluations, 49);
  EXPECT_EQ(calls, 50);

  fs::remove_all(folder / "run");
  calls = 0;
  OnRanks(3, [&](const Ranks& ranks) {
    EXPECT_THAT([&] { run(ranks); },
                testing::ThrowsMessage<std::exception>(testing::HasSubstr("no licence")));
  });
  EXPECT_EQ(run({}).evaluations, 49);
}

TEST(AsynchronousRun, LongPointsReplayFromTheirChecksums) {
  const TemporaryFolder folder;
  std::atomic<int> calls = 0;
  const auto run = [&] {
    const auto f = [&](std::span<const float> x) { return ++calls, x[0] * x[0] + x[10000]; };
    return Minimize(
        f, std::vector<float>(10001, 1),
        ParseConfig(
            "open_es {} asynchronous: true threads: 5 population: 4 stop { generations: 5 }"),
        {.folder = folder / "run", .resume = true});
  };
  const auto first = run();
  EXPECT_LT(fs::file_size(folder / "run/journal.txt"), 5000);
  for (const fs::path& checkpoint : internal::ListCheckpoints(folder / "run"))
    fs::remove(checkpoint);
  fs::remove(folder / "run/weights.safetensors");
  EXPECT_EQ(run().mean, first.mean);
  EXPECT_EQ(calls, 20);
}

TEST(AsynchronousRun, RefusesWhatItCannotDo) {
  const auto run = [](const std::string& more) {
    return [=] { Minimize(Bowl, Doubles{1}, ParseConfig("asynchronous: true " + more)); };
  };
  EXPECT_TRUE(Refuses(run("snes {}"), {"asynchronous", "cma_es or open_es", "snes"}));
  EXPECT_TRUE(Refuses(run("cma_es { surrogate {} }"), {"asynchronous", "surrogate"}));
  EXPECT_TRUE(Refuses(run("cma_es { noisy: true }"), {"asynchronous", "noisy"}));
  EXPECT_TRUE(Refuses(run("open_es { max_staleness: 1 }"), {"max_staleness"}));
  EXPECT_TRUE(Refuses(run("journal: false"), {"order of arrival"}));
  EXPECT_TRUE(Refuses([] { Engine(ParseConfig("asynchronous: true"), Doubles{1}); }, {"own loop"}));
}

// Member 0 is rank 0's, and cannot end until the other rank's result is on the disk.
TEST(JournalOnRanks, HasAnotherRanksEvaluationBeforeTheGenerationEnds) {
  const TemporaryFolder folder;
  const auto f = [&](std::span<const double> x, const Context& context) {
    while (context.ticket.member == 0 &&
           ReadFile(folder / "run/journal.txt").find("member: 1") == std::string::npos)
      std::this_thread::yield();
    return x[0];
  };
  OnRanks(2, [&](const Ranks& ranks) {
    const auto result = Minimize(
        f, Doubles{1},
        ParseConfig("open_es {} journal: true threads: 1 population: 2 stop { generations: 1 }"),
        {.folder = folder / "run", .ranks = ranks});
    if (result.history) {
      EXPECT_EQ(result.history->size(), 2);
    }
  });
}

}  // namespace
}  // namespace saltus::test::asynchronous_test
