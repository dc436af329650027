#ifndef SALTUS_POLICIES_SRC_TRAINING_POLICY_TEST_H_
#define SALTUS_POLICIES_SRC_TRAINING_POLICY_TEST_H_

#include <span>
#include <string>

#include "core/src/noise/stream.h"
#include "policies/src/rollouts/environment_source.h"
#include "saltus/train.h"

namespace saltus::internal {

// TestPolicy, with the caller's own seeds and mode, and the means of these outputs.
TestScore PlayPolicy(const Policy& policy, EnvironmentSource& source, const TestOptions& options,
                     const Stream& seeds, Mode mode = Mode::kTest,
                     std::span<const std::string> outputs = {});

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_TRAINING_POLICY_TEST_H_
