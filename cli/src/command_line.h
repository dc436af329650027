#ifndef SALTUS_CLI_SRC_COMMAND_LINE_H_
#define SALTUS_CLI_SRC_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "saltus/ranks.h"

namespace saltus::internal {

// Starts MPI, which ends with the last copy of the result. Null in a program that has none.
using StartMpi = Ranks (*)();

// The whole program, for the arguments after its name. Returns its exit status.
int RunCommandLine(const std::vector<std::string>& arguments, StartMpi start_mpi);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_COMMAND_LINE_H_
