#ifndef SALTUS_PROTO_SRC_COMPARISON_H_
#define SALTUS_PROTO_SRC_COMPARISON_H_

#include <string_view>

#include "proto/src/settings.h"

namespace saltus::internal {

// Refuses, by name, a difference in a field that the schema does not mark as resumable. `source`
// says where the saved config is. One that is not complete is compared where both have a field.
void RequireResumable(const pb::Config& saved, const Settings& settings, std::string_view source,
                      bool only_where_both = false);

// Refuses a difference from rank 0's config, except in `threads` and paths.
void RequireSameOnRanks(const pb::Config& leaders, const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_COMPARISON_H_
