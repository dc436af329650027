#include "base/src/machine.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "base/src/openmp.h"
#include "base/src/system.h"

namespace saltus::internal {

int UsableCores() {
  // Read once, because short calls ask for it too.
  static const double kQuota = std::ceil(GroupCoreLimit());
  const OpenMp& openmp = CurrentOpenMp();
  const int cores = std::min(openmp.get_num_procs(), openmp.get_max_threads());
  return static_cast<int>(std::clamp<double>(kQuota, 1, cores));
}

std::uint64_t CoreSetId() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::hash<std::string>()(fmt::format("{} {}", host.data(), AllowedCores()));
}

std::vector<int> CoresOfAllPlaces() {
  const OpenMp& openmp = CurrentOpenMp();
  std::vector<int> cores;
  for (int place = 0; place < openmp.get_num_places(); ++place) {
    const std::size_t first = cores.size();
    cores.resize(first + openmp.get_place_num_procs(place));
    openmp.get_place_proc_ids(place, cores.data() + first);
  }
  return cores;
}

}  // namespace saltus::internal
