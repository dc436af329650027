#ifndef SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_
#define SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_

#include <span>
#include <string>
#include <string_view>

#include "proto/src/settings.h"

// The optimizer block and its `parameter` entries: what holds for which tensor.
namespace saltus::internal {

// The block that chooses the rule, such as "adam".
std::string RuleName(const pb::OptimizerConfig& optimizer);

// Whether `name` fits `pattern`, in which * is any text and ? is any one byte.
bool MatchesPattern(std::string_view pattern, std::string_view name);

// The block's values with every entry that matches `name` laid over them, in order.
// Refuses a mix of entries that contradict each other.
pb::OptimizerConfig ValuesForTensor(const Settings& settings, std::string_view name);

// Whether the block or an entry freezes anything, and whether it freezes this tensor.
bool FreezesAny(const pb::OptimizerConfig& optimizer);
bool IsFrozen(const pb::OptimizerConfig& optimizer, std::string_view name);
// Whether the config's optimizer block does more than say what is frozen.
bool AsksForOptimizer(const pb::Config& config);

// The index of the `clip` group that a tensor belongs to, or -1.
int ClipGroupOf(const pb::OptimizerConfig& optimizer, std::string_view name);

// Refuses the pattern at `path` if it matches none of `names`.
void RequireMatch(const Settings& settings, const std::string& path, const std::string& pattern,
                  std::span<const std::string_view> names);

// Refuses an entry or a group that matches none of `names`.
void RequireEveryPatternUsed(const Settings& settings, std::span<const std::string_view> names);

// The part of Validate that concerns the optimizer block.
void ValidateOptimizer(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_OPTIMIZER_VALUES_H_
