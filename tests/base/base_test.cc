#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/src/files.h"
#include "base/src/threads.h"
#include "base/src/vector_math.h"
#include "tests/support/support.h"

namespace saltus::test::base_test {
namespace {

using internal::ParallelFor;

TEST(Threads, SharesCoverEveryIndexOnceFromAlignedStarts) {
  for (const int threads : {1, 2, 3, 7}) {
    for (const std::size_t size : kAwkwardLengths) {
      std::vector<int> visits(size);
      internal::ParallelShares(threads, size, 32, [&](std::size_t begin, std::size_t end) {
        EXPECT_EQ(begin % 32, 0U);
        for (std::size_t i = begin; i < end; ++i) ++visits[i];
      });
      EXPECT_THAT(visits, testing::Each(1));
    }
  }
}

TEST(Threads, TheLowestExceptionWinsEvenIfItComesLast) {
  std::atomic<bool> higher_threw = false;
  const auto task = [&](int /*worker*/, std::size_t index) {
    if (index == 6) higher_threw = true;
    while (index == 3 && !higher_threw) sched_yield();
    if (index == 3 || index == 6) throw std::runtime_error(std::to_string(index));
  };
  EXPECT_THAT([&] { ParallelFor(2, 10, task); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("3")));
}

TEST(Threads, AChildForkedAfterThreadedWorkDoesNotHang) {
  const auto sum = [] {
    std::atomic<int> total = 0;
    ParallelFor(2, 10,
                [&](int /*worker*/, std::size_t index) { total += static_cast<int>(index); });
    return total.load();
  };
  ASSERT_EQ(sum(), 45);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(sum());
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 45);
}

TEST(VectorMath, FindsABadValueAnywhereAtAnyLength) {
  OnEveryTarget([] {
    for (const std::size_t size : kAwkwardLengths) {
      EXPECT_TRUE(internal::AllWithin(std::vector<float>(size, -2), 2));
      for (const float bad : {NAN, -NAN, INFINITY, -2.0001F}) {
        for (const std::size_t at : {std::size_t{0}, size / 3, size / 2, size * 4 / 5, size - 1}) {
          std::vector<float> values = RandomFloats(size, 1);
          values[at] = bad;
          EXPECT_FALSE(internal::AllWithin(values, 2)) << size << " " << bad;
        }
      }
    }
  });
}

TEST(Files, ASecondWriterAtTheSameTimeFailsAndHarmsNothing) {
  const TemporaryFolder folder;
  WriteFile(folder / "file.partial", "left by a process that was killed");
  internal::WriteAtomically(folder / "file", [&](internal::File& file) {
    file.Write("first");
    EXPECT_THROW(internal::WriteAtomically(folder / "file",
                                           [](internal::File& other) { other.Write("second"); }),
                 std::runtime_error);
  });
  EXPECT_EQ(ReadFile(folder / "file"), "first");
}

TEST(Files, AFailedAtomicWriteKeepsTheOldFileAndLeavesNoOther) {
  const TemporaryFolder folder;
  WriteFile(folder / "file", "old");
  const auto fail = [](internal::File& file) {
    file.Write("half");
    throw std::runtime_error("stop");
  };
  EXPECT_THROW(internal::WriteAtomically(folder / "file", fail), std::runtime_error);
  EXPECT_EQ(ReadFile(folder / "file"), "old");
  EXPECT_FALSE(std::filesystem::exists(folder / "file.partial"));
}

}  // namespace
}  // namespace saltus::test::base_test
