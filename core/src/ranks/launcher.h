#ifndef SALTUS_CORE_SRC_RANKS_LAUNCHER_H_
#define SALTUS_CORE_SRC_RANKS_LAUNCHER_H_

#include <string>
#include <string_view>

// What the environment variables tell of an MPI launcher that started this process.
namespace saltus::internal {

// Such as "Open MPI's launcher started 2 processes". Empty if none started several.
std::string DescribeLaunch();

// Whether this NAME=VALUE would make a child process take itself for one of the launcher's ranks.
// A user's own settings for MPI do not.
bool IsFromLauncher(std::string_view variable);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKS_LAUNCHER_H_
