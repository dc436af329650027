#ifndef SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_
#define SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_

#include <filesystem>

#include "base/src/function_ref.h"
#include "run/src/loop/launch.h"
#include "run/src/loop/stepper.h"

namespace saltus::internal {

// The one loop behind every front door: steps until a stop rule or an observer ends the run.
// On rank 0 it keeps the run folder, if there is one, and calls write_weights(folder) after a
// checkpoint.
RunSummary RunLoop(Stepper& stepper, const Launch& launch,
                   FunctionRef<void(const std::filesystem::path&)> write_weights);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_RUN_LOOP_H_
