#include <atomic>
#include <cmath>
#include <regex>

#include "run/src/folder/checkpoint_files.h"
#include "tasks/src/functions/functions.h"
#include "tests/support/faults.h"
#include "tests/support/support.h"
#include "tests/support/thread_ranks.h"

namespace saltus::test::journal_test {
namespace {

namespace fs = std::filesystem;
using Doubles = std::vector<double>;

class Journal : public testing::Test {
 protected:
  static constexpr int kEvaluations = 1 + 3 * 4;

  Result<double> Run(const std::string& more = "", const Ranks& ranks = {}) {
    const auto f = [&](std::span<const double> x, const Context& context) {
      ++calls_;
      return context.ticket == Ticket{1, 2} ? NAN : internal::Sphere(x);
    };
    return Minimize(f, Doubles{1, 2},
                    ParseConfig("journal: true population: 4 stop { generations: 3 } " + more),
                    {.folder = run_,
                     .resume = true,
                     .notices = [&](const std::string& text) { notices_ += text; },
                     .ranks = ranks});
  }

  // As if the run had been killed before its first checkpoint, with this in its journal.
  void Rewind(const std::string& journal) {
    for (const fs::path& checkpoint : internal::ListCheckpoints(run_)) fs::remove(checkpoint);
    fs::remove(run_ / "weights.safetensors");
    WriteFile(run_ / "journal.txt", journal);
    calls_ = 0;
  }

  std::string Table() const {
    static const std::regex kSeconds(",[0-9.]+(,[^,]*\n)");
    return std::regex_replace(ReadFile(run_ / "evaluations.csv"), kSeconds, "$1");
  }

  TemporaryFolder folder_;
  fs::path run_ = folder_ / "run";
  std::atomic<int> calls_ = 0;
  std::string notices_;
};

TEST_F(Journal, ListsEveryPointInOrderWithItsCause) {
  Run("threads: 3");
  EXPECT_THAT(
      Table(),
      testing::MatchesRegex(
          "generation,member,x\\[0],x\\[1],fitness,seconds,cause\n0,0,1,2,5,\n"
          "1,0,.*\n1,1,.*\n1,2,.*\n1,3,.*\n2,2,[^,]*,[^,]*,,the objective gave nan\n2,3,.*"));
}

TEST_F(Journal, CutAnywhereItRepeatsOnlyWhatIsMissing) {
  const auto whole = Run("threads: 1");
  const std::string journal = ReadFile(run_ / "journal.txt");
  const std::string table = Table();
  for (std::size_t length = 0; length <= journal.size();
       length += length + 61 > journal.size() ? 13 : 61) {
    const std::string cut = journal.substr(0, length);
    Rewind(cut);
    EXPECT_EQ(Run("threads: 2").mean, whole.mean);
    const auto kept = std::max<std::ptrdiff_t>(std::count(cut.begin(), cut.end(), '\n') - 1, 0);
    EXPECT_EQ(calls_, kEvaluations - kept) << length;
    EXPECT_EQ(Table(), table);
  }
  EXPECT_THAT(notices_, testing::Not(testing::HasSubstr("damaged")));
}

TEST_F(Journal, ADamagedLineCostsOneEvaluation) {
  const auto whole = Run();
  std::string journal = ReadFile(run_ / "journal.txt");
  journal[journal.find("fitness: 5") + 9] = '0';
  Rewind(journal);
  EXPECT_EQ(Run().best_fitness, whole.best_fitness);
  EXPECT_EQ(calls_, 1);
  EXPECT_THAT(notices_, testing::HasSubstr("damaged"));
}

TEST_F(Journal, IsNotReplayedForOtherPoints) {
  Run("optimizer { learning_rate: 0.1 }");
  Rewind(ReadFile(run_ / "journal.txt"));
  Run("optimizer { learning_rate: 0.2 }");
  EXPECT_EQ(calls_, 2 * 4);  // The first generation is the same.
}

TEST_F(Journal, GathersFromAllRanksAndReplaysToAll) {
  const auto shared = [&] { OnRanks(3, [&](const Ranks& ranks) { Run("threads: 1", ranks); }); };
  shared();
  EXPECT_EQ(calls_, kEvaluations);
  Rewind(ReadFile(run_ / "journal.txt"));
  shared();
  EXPECT_EQ(calls_, 0);
}

TEST_F(Journal, EachEvaluationIsSyncedBeforeTheNextStarts) {
  const Fault never("none", 0);
  std::vector<std::string> calls;
  const auto f = [&](std::span<const double> x) { return calls.push_back(Fault::calls()), x[0]; };
  Minimize(f, Doubles(),
           ParseConfig("journal: true threads: 1 stop { generations: 1 } variable { name: 'a' }"),
           {.folder = run_});
  EXPECT_EQ(calls[3].substr(calls[2].size()), "write write fsync ");
  // metrics.csv and variables.csv, before the checkpoint.
  EXPECT_THAT(Fault::calls().substr(calls.back().size()),
              testing::HasSubstr("write fsync write fsync open write"));
}

TEST_F(Journal, IsRefusedWhereItCannotWork) {
  const Config config = ParseConfig("journal: true");
  EXPECT_TRUE(
      Refuses([&] { Minimize(internal::Sphere, Doubles(2), config); }, {"journal", "folder"}));
  EXPECT_TRUE(Refuses([&] { Minimize(internal::Sphere, Doubles(10001), config, {.folder = run_}); },
                      {"at most 10000"}));
  EXPECT_TRUE(Refuses([&] { Engine(config, Doubles(2)); }, {"journal", "own loop"}));
  EXPECT_TRUE(Refuses([] { ParseConfig("journal: true task { control {} }"); }, {"journal"}));
  EXPECT_FALSE(fs::exists(run_));
}

}  // namespace
}  // namespace saltus::test::journal_test
