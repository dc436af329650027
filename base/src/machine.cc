#include "base/src/machine.h"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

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

int UsableCores() {
  // Read once, because short calls ask for it too.
  static const double kQuota = std::ceil(GroupCoreLimit());
  const int cores = std::min(omp_get_num_procs(), omp_get_max_threads());
  return static_cast<int>(std::clamp<double>(kQuota, 1, cores));
}

std::uint64_t CoreSetId() {
  struct {
    std::array<char, 256> host;
    cpu_set_t cores;
  } place{};
  gethostname(place.host.data(), place.host.size() - 1);
  sched_getaffinity(0, sizeof(place.cores), &place.cores);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&place), sizeof(place)});
}

std::optional<cpu_set_t> CoresOfAllPlaces() {
  if (omp_get_num_places() == 0) return std::nullopt;
  cpu_set_t cores{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  return cores;
}

void UseCores(const std::optional<cpu_set_t>& cores) {
  if (cores) sched_setaffinity(0, sizeof(*cores), &*cores);
}

}  // namespace saltus::internal
