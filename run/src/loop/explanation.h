#ifndef SALTUS_RUN_SRC_LOOP_EXPLANATION_H_
#define SALTUS_RUN_SRC_LOOP_EXPLANATION_H_

#include <string>
#include <string_view>

#include "saltus/report.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// The stop_detail of a run in which one episode alone passed stop.seconds or stop.steps.
inline constexpr std::string_view kOverrunDetail = "max_steps";

// RunSummary::explanation, for a run with this complete config and last report.
std::string ExplainEnding(StopReason reason, const pb::Config& config, const Report& report);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_EXPLANATION_H_
