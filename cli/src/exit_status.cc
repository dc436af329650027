#include "cli/src/exit_status.h"

#include <cstdio>
#include <new>
#include <stdexcept>

namespace saltus::internal {

void Say(std::string_view message) {
  std::fprintf(stderr, "saltus: %.*s\n", static_cast<int>(message.size()), message.data());
}

int ExitStatus(FunctionRef<int()> command, bool speak) {
  const auto complain = [&](const char* message, int status) {
    if (speak) Say(message);
    return status;
  };
  try {
    const int status = command();
    return std::fflush(stdout) == 0 ? status
                                    : complain("cannot write to standard output", kFailure);
  } catch (const std::invalid_argument& error) {
    return complain(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", kFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailure);
  }
}

}  // namespace saltus::internal
