#ifndef SALTUS_CLI_SRC_JSON_OUTPUT_H_
#define SALTUS_CLI_SRC_JSON_OUTPUT_H_

#include <fmt/format.h>

#include "run/src/folder/json.h"

namespace saltus::internal {

inline void PrintJson(const Json& object) { fmt::print("{}\n", Dump(object)); }

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_JSON_OUTPUT_H_
