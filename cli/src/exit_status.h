#ifndef SALTUS_CLI_SRC_EXIT_STATUS_H_
#define SALTUS_CLI_SRC_EXIT_STATUS_H_

#include <string_view>

#include "base/src/function_ref.h"

namespace saltus::internal {

inline constexpr int kFailure = 1;
inline constexpr int kBadInput = 2;

// Prints "saltus: message" on standard error.
void Say(std::string_view message);

// The status that `command` returns, or the one for its exception, whose message is said if
// `speak`.
int ExitStatus(FunctionRef<int()> command, bool speak = true);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_EXIT_STATUS_H_
