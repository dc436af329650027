#ifndef SALTUS_RUN_SRC_FOLDER_JSON_H_
#define SALTUS_RUN_SRC_FOLDER_JSON_H_

#include <nlohmann/json.hpp>
#include <string>

namespace saltus::internal {

using Json = nlohmann::ordered_json;

// A user's text need not be UTF-8. With an indent of -1 it is one line.
inline std::string Dump(const Json& object, int indent = -1) {
  return object.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_JSON_H_
