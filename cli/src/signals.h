#ifndef SALTUS_CLI_SRC_SIGNALS_H_
#define SALTUS_CLI_SRC_SIGNALS_H_

#include <atomic>

namespace saltus::internal {

// Makes SIGINT and SIGTERM set the flag that this returns, instead of ending the process.
const std::atomic<bool>& CatchStopSignals();

// The number of the last such signal, or 0.
int CaughtSignal();

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_SIGNALS_H_
