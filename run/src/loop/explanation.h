#ifndef SALTUS_RUN_SRC_LOOP_EXPLANATION_H_
#define SALTUS_RUN_SRC_LOOP_EXPLANATION_H_

#include <string>

#include "saltus/report.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// RunSummary::explanation, for a run with this complete config and last report.
std::string ExplainEnding(StopReason reason, const pb::Config& config, const Report& report);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_EXPLANATION_H_
