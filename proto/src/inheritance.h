#ifndef SALTUS_PROTO_SRC_INHERITANCE_H_
#define SALTUS_PROTO_SRC_INHERITANCE_H_

#include <string_view>

#include "proto/src/settings.h"

// What a config leaves out comes from a stored one, so a default that changes never reaches it.
namespace saltus::internal {

// `given`, with what it leaves out taken from `stored`, field by field. The schema's `whole` and
// `group` mark the exceptions. Refuses a field that both have, unless it is equal or may change.
// `source` says where the stored config is.
Settings Inherit(pb::Config stored, std::string_view source, Settings given);

// The same for a run that resumes. What follows from this process, or from a setting that may
// change, is worked out anew: the threads, a command's folder and a default speed limit.
Settings InheritForRun(pb::Config stored, std::string_view source, Settings given);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_INHERITANCE_H_
