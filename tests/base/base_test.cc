#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <fstream>
#include <latch>
#include <limits>
#include <stdexcept>
#include <thread>

#include "base/src/files.h"
#include "base/src/portable_math.h"
#include "base/src/system.h"
#include "base/src/threads.h"
#include "base/src/vector_math.h"
#include "tests/support/faults.h"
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

// Two tasks that each wait for the other to begin.
int Rendezvous() {
  std::atomic<int> begun = 0;
  ParallelFor(2, 2, [&](int /*worker*/, std::size_t /*index*/) {
    for (++begun; begun < 2;) sched_yield();
  });
  return begun;
}

TEST(Threads, TasksRunAtOnceAlsoForSeveralCallers) {
  std::array<int, 3> counts{};
  {
    std::vector<std::jthread> callers;
    callers.reserve(counts.size());
    for (int& count : counts) {
      callers.emplace_back([&count] {
        for (int i = 0; i < 50; ++i) count += Rendezvous();
      });
    }
  }
  EXPECT_THAT(counts, testing::Each(100));
}

TEST(Threads, ManyShortCallsLoseNoTaskAndMayNest) {
  std::atomic<std::size_t> total = 0;
  for (int call = 0; call < 20000; ++call) {
    ParallelFor(2 + call % 4, 5, [&](int /*worker*/, std::size_t outer) {
      ParallelFor(2, 2, [&](int /*worker*/, std::size_t inner) { total += outer + inner; });
    });
  }
  EXPECT_EQ(total, 20000U * 25);
}

TEST(Threads, AChildForkedAfterThreadedWorkHasThreadsOfItsOwn) {
  ASSERT_EQ(Rendezvous(), 2);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(Rendezvous());
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 2);
}

TEST(Threads, HelpersGetTheStackThatOpenMpIsTold) {
  setenv("OMP_STACKSIZE", "37M", 1);
  std::size_t bytes = 0;
  std::latch both(2);
  // A new caller gets new helpers.
  std::thread([&] {
    internal::ParallelFor(2, 2, [&](int worker, std::size_t /*index*/) {
      both.arrive_and_wait();
      if (worker == 0) return;
      pthread_attr_t attributes;
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstacksize(&attributes, &bytes);
      pthread_attr_destroy(&attributes);
    });
  }).join();
  unsetenv("OMP_STACKSIZE");
  EXPECT_GE(bytes, std::size_t{37} << 20);
}

TEST(Machine, TheTightestLimitOfAGroupAndItsParentsHolds) {
  const TemporaryFolder temporary;
  const auto put = [&](const std::string& name, std::string_view text) {
    std::filesystem::create_directories((temporary / name).parent_path());
    std::ofstream(temporary / name) << text;
  };
  put("v2/proc/self/cgroup", "0::/jobs/42/step\n");
  put("v2/sys/fs/cgroup/jobs/cpu.max", "800000 100000\n");
  put("v2/sys/fs/cgroup/jobs/42/cpu.max", "250000 100000\n");
  put("v2/sys/fs/cgroup/jobs/42/step/cpu.max", "max 100000\n");
  put("v2/sys/fs/cgroup/jobs/43/cpu.max", "100000 100000\n");
  put("v2/sys/fs/cgroup/jobs/memory.max", "4096\n");
  put("v2/sys/fs/cgroup/jobs/42/memory.max", "max\n");
  EXPECT_EQ(internal::GroupCoreLimit(temporary / "v2"), 2.5);
  EXPECT_EQ(internal::GroupMemoryLimit(temporary / "v2"), 4096);

  put("v1/proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/a\n3:cpu,cpuacct:/job\n");
  put("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  put("v1/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("v1/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "150000\n");
  put("v1/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
  put("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  EXPECT_EQ(internal::GroupCoreLimit(temporary / "v1"), 3);
  EXPECT_EQ(internal::GroupMemoryLimit(temporary / "v1"), 8192);
  EXPECT_EQ(internal::GroupCoreLimit(temporary / "none"), INFINITY);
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

TEST(Files, AFileSystemThatCannotSyncAFolderIsGoodEnough) {
  const TemporaryFolder folder;
  const auto write = [&] {
    internal::WriteAtomically(folder / "file", [](internal::File& file) { file.Write("new"); });
  };
  {
    const Fault of_the_file("fsync", 0, EINVAL);
    EXPECT_THROW(write(), std::system_error);
  }
  const Fault of_the_folder("fsync", 1, EINVAL);
  write();
  EXPECT_TRUE(Fault::happened());
  EXPECT_EQ(ReadFile(folder / "file"), "new");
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

TEST(PortableMath, AHypotenuseIsExactForWholeTrianglesAtAnyScale) {
  for (const double scale : {0x1p-1060, 1.0, 0x1p1010}) {
    EXPECT_EQ(internal::Hypotenuse(3 * scale, -4 * scale), 5 * scale);
    EXPECT_EQ(internal::Hypotenuse(-60 * scale, 11 * scale), 61 * scale);
    EXPECT_EQ(internal::Hypotenuse(0, scale), scale);
  }
  EXPECT_EQ(internal::Hypotenuse(0, 0), 0);
}

}  // namespace
}  // namespace saltus::test::base_test
