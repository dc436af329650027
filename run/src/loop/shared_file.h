#ifndef SALTUS_RUN_SRC_LOOP_SHARED_FILE_H_
#define SALTUS_RUN_SRC_LOOP_SHARED_FILE_H_

#include <filesystem>

#include "base/src/function_ref.h"
#include "core/src/ranks/team.h"

namespace saltus::internal {

// Sends rank 0's file, unless its path there is empty, and calls use(copy) on every other rank.
// The copy is in memory, so those ranks need no access to rank 0's disk.
void ShareFile(Team& team, const std::filesystem::path& path,
               FunctionRef<void(const std::filesystem::path&)> use);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_SHARED_FILE_H_
