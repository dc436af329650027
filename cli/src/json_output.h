#ifndef SALTUS_CLI_SRC_JSON_OUTPUT_H_
#define SALTUS_CLI_SRC_JSON_OUTPUT_H_

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace saltus::internal {

using Json = nlohmann::ordered_json;

inline void PrintJson(const Json& object) {
  // A folder's name need not be UTF-8.
  fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_JSON_OUTPUT_H_
