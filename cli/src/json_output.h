#ifndef SALTUS_CLI_SRC_JSON_OUTPUT_H_
#define SALTUS_CLI_SRC_JSON_OUTPUT_H_

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace saltus::internal {

using Json = nlohmann::ordered_json;

// A folder's name need not be UTF-8.
inline std::string Dump(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline void PrintJson(const Json& object) { fmt::print("{}\n", Dump(object)); }

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_JSON_OUTPUT_H_
