#ifndef SALTUS_CLI_SRC_COMMAND_LINE_H_
#define SALTUS_CLI_SRC_COMMAND_LINE_H_

#include <functional>
#include <string>
#include <vector>

#include "saltus/environment.h"
#include "saltus/ranks.h"

namespace saltus::internal {

// Starts MPI, which ends with the last copy of the result. Null in a program that has none.
using StartMpi = Ranks (*)();

// For the environment that a run's task.control.gymnasium names. Only the Python package has one.
struct Settings;
using OpenGymnasium = std::function<EnvironmentFactory(const Settings&)>;

// The whole program, for the arguments after its name. Returns its exit status.
int RunCommandLine(const std::vector<std::string>& arguments, StartMpi start_mpi,
                   const OpenGymnasium& open_gymnasium = nullptr);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_COMMAND_LINE_H_
