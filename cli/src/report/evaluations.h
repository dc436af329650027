#ifndef SALTUS_CLI_SRC_REPORT_EVALUATIONS_H_
#define SALTUS_CLI_SRC_REPORT_EVALUATIONS_H_

#include <filesystem>

#include "run/src/folder/json.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Gives a run's data for the page its "result", its "bounds" and, if it has a history,
// "evaluations". Without `details` those hold only counts and the best so far.
void DescribeEvaluations(const std::filesystem::path& folder, const pb::Config& config,
                         bool details, Json& run);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_EVALUATIONS_H_
