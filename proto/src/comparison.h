#ifndef SALTUS_PROTO_SRC_COMPARISON_H_
#define SALTUS_PROTO_SRC_COMPARISON_H_

#include <string_view>

#include "proto/src/settings.h"

namespace saltus::internal {

// Refuses, by name, a difference between two complete configs in a field that the schema does not
// mark as resumable. `source` says where the saved one is.
void RequireResumable(const pb::Config& saved, const Settings& settings, std::string_view source);

// The same for a config that is not complete, in the fields that both have.
void RequireNoConflict(const pb::Config& saved, const Settings& settings, std::string_view source);

// Refuses a difference from rank 0's config, except in `threads` and paths.
void RequireSameOnRanks(const pb::Config& leaders, const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_COMPARISON_H_
