#ifndef SALTUS_PROTO_SRC_SET_FIELD_H_
#define SALTUS_PROTO_SRC_SET_FIELD_H_

#include <string_view>

#include "proto/src/settings.h"

namespace saltus::internal {

// Config::Set without its validation. After a refusal `settings` is not to be used.
void SetField(std::string_view path, std::string_view value, Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_SET_FIELD_H_
