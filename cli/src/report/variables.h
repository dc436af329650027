#ifndef SALTUS_CLI_SRC_REPORT_VARIABLES_H_
#define SALTUS_CLI_SRC_REPORT_VARIABLES_H_

#include <filesystem>
#include <span>

#include "cli/src/json_output.h"
#include "cli/src/report/curves.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// For the page: the first hundred variables, with their values at the end of each stretch.
Json DescribeVariables(const pb::Config& config, const std::filesystem::path& path,
                       std::span<const Stretch> history);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_VARIABLES_H_
