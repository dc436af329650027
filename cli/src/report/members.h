#ifndef SALTUS_CLI_SRC_REPORT_MEMBERS_H_
#define SALTUS_CLI_SRC_REPORT_MEMBERS_H_

#include <cstddef>
#include <filesystem>

#include "run/src/folder/json.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Gives a run's data for the page its "front" or its "archive", if it has either. The more runs
// share the page, the fewer members each one shows.
void DescribeMembers(const std::filesystem::path& folder, const pb::Config& config,
                     std::size_t runs, Json& run);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_MEMBERS_H_
