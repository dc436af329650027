#include "core/src/ranks/launcher.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/src/errors.h"
#include "saltus/ranks.h"

namespace saltus::internal {

std::string DescribeLaunch() {
  // An mpiexec inside a job step comes before the step.
  constexpr std::array<std::pair<const char*, const char*>, 3> kLaunchers = {{
      {"OMPI_COMM_WORLD_SIZE", "Open MPI's launcher"},
      {"PMI_SIZE", "a PMI launcher, such as MPICH's or Intel MPI's,"},
      {"SLURM_STEP_NUM_TASKS", "Slurm's srun"},
  }};
  for (const auto& [variable, launcher] : kLaunchers) {
    const char* const value = std::getenv(variable);
    if (value == nullptr) continue;
    const auto count = std::strtol(value, nullptr, 10);
    return count > 1 ? fmt::format("{} started {} processes", launcher, count) : "";
  }
  return "";
}

void RefuseForeignLauncher(std::string_view library) {
  const std::string launch = DescribeLaunch();
  if (launch.empty()) return;
  Refuse(
      "{}, but this program uses {}, which sees only one, so each would make a whole run; start it "
      "with that MPI's own mpiexec",
      launch, library.substr(0, library.find_first_of(",\n")));
}

bool IsFromLauncher(std::string_view variable) {
  constexpr std::array kOwn = {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_MCA_", "PMIX_MCA_"};
  constexpr std::array kLaunchers = {"OMPI_",     "PMIX_",     "PMI_",          "HYDI_",
                                     "MPI_LOCAL", "MV2_COMM_", "PRTE_LAUNCHED", "ORTE_"};
  constexpr std::array kLaunchersAmongOwn = {"OMPI_MCA_ess",       "OMPI_MCA_orte_",
                                             "OMPI_MCA_pmix",      "OMPI_MCA_initial_wdir",
                                             "OMPI_MCA_num_procs", "OMPI_MCA_shmem_RUNTIME"};
  const auto starts_with_any = [&](const auto& prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](const char* prefix) { return variable.starts_with(prefix); });
  };
  return starts_with_any(starts_with_any(kOwn) ? std::span<const char* const>(kLaunchersAmongOwn)
                                               : std::span<const char* const>(kLaunchers));
}

}  // namespace saltus::internal
