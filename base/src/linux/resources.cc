#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <string>

#include "base/src/system.h"

namespace saltus::internal {
namespace {

// The folders of the process's group for a controller, and of its parents. A container may see its
// own group at the top, so some of them may not exist.
std::vector<std::filesystem::path> GroupFolders(const std::filesystem::path& root,
                                                const std::string& controller) {
  const std::filesystem::path top = root / "sys/fs/cgroup";
  std::vector<std::filesystem::path> folders = {top};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, names, group; std::getline(groups, id, ':') &&
                                     std::getline(groups, names, ':') &&
                                     std::getline(groups, group);) {
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos)
      continue;
    folders.push_back(names.empty() ? top : top / controller);
    for (const std::filesystem::path& step : std::filesystem::path(group).relative_path())
      folders.push_back(folders.back() / step);
  }
  return folders;
}

// One cpu_set_t holds only 1,024 cores, and the kernel refuses a mask that is shorter than its own.
using CoreMask = std::array<cpu_set_t, 8>;

double PageBytes() { return static_cast<double>(sysconf(_SC_PAGESIZE)); }

}  // namespace

// Without a limit, a file is absent, starts with "max", or holds -1.
double GroupCoreLimit(const std::filesystem::path& root) {
  double limit = std::numeric_limits<double>::infinity();
  for (const std::filesystem::path& folder : GroupFolders(root, "cpu")) {
    double quota = 0;
    double period = 0;
    const bool read = std::ifstream(folder / "cpu.max") >> quota >> period ||
                      (std::ifstream(folder / "cpu.cfs_quota_us") >> quota &&
                       std::ifstream(folder / "cpu.cfs_period_us") >> period);
    if (read && quota > 0 && period > 0) limit = std::min(limit, quota / period);
  }
  return limit;
}

double GroupMemoryLimit(const std::filesystem::path& root) {
  double limit = std::numeric_limits<double>::infinity();
  for (const std::filesystem::path& folder : GroupFolders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(folder / name) >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit;
}

std::vector<int> AllowedCores() {
  CoreMask mask{};
  sched_getaffinity(0, sizeof(mask), mask.data());
  const std::size_t count = CPU_COUNT_S(sizeof(mask), mask.data());
  std::vector<int> cores;
  for (int core = 0; cores.size() < count; ++core) {
    if (CPU_ISSET_S(core, sizeof(mask), mask.data())) cores.push_back(core);
  }
  return cores;
}

void UseCores(std::span<const int> cores) {
  if (cores.empty()) return;
  CoreMask mask{};
  for (const int core : cores) CPU_SET_S(core, sizeof(mask), mask.data());
  sched_setaffinity(0, sizeof(mask), mask.data());
}

std::size_t DataCacheBytes(int level) {
  return std::max(sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE), 0L);
}

double PhysicalMemoryBytes() { return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * PageBytes(); }

double MappedBytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * PageBytes();
}

void PreferHugePages(void* data, std::size_t bytes) { madvise(data, bytes, MADV_HUGEPAGE); }

}  // namespace saltus::internal
