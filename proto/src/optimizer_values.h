#ifndef SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_
#define SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_

#include <span>
#include <string_view>

#include "proto/src/settings.h"

// The optimizer block and its `parameter` entries: what holds for which tensor.
namespace saltus::internal {

// Whether `name` fits `pattern`, in which * is any text and ? is any one byte.
bool MatchesPattern(std::string_view pattern, std::string_view name);

// The block's values with every entry that matches `name` laid over them, in order.
// Refuses a mix of entries that contradict each other.
pb::OptimizerConfig ValuesForTensor(const Settings& settings, std::string_view name);

// Refuses an entry that matches none of `names`.
void RequireEveryEntryUsed(const Settings& settings, std::span<const std::string_view> names);

// The part of Validate that concerns the optimizer block.
void ValidateOptimizer(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_
