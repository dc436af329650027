#ifndef SALTUS_CLI_SRC_EXPORT_EXPORT_H_
#define SALTUS_CLI_SRC_EXPORT_EXPORT_H_

#include <string>

#include "policies/src/rollouts/policy_state.h"

namespace saltus::internal {

// The bytes of a file that holds the whole policy: its normaliser, its network, and the clipping or
// choice of its action. docs/export.md describes both.

// `name` starts every identifier.
std::string ExportC(const PolicyState& policy, const std::string& name);

bool HasOnnx();
std::string ExportOnnx(const PolicyState& policy);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_EXPORT_EXPORT_H_
