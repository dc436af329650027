#ifndef SALTUS_CORE_SRC_SPACE_RANGES_H_
#define SALTUS_CORE_SRC_SPACE_RANGES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "proto/src/variable_values.h"
#include "saltus/layout.h"

// Which of a layout's values a config's variables, or a caller's bounds, apply to.
namespace saltus::internal {

// Consecutive values with one range.
struct RangeRun {
  Range range;
  std::size_t size;
  int variable = -1;  // Its index in the config, if it has one.
};

// Runs that cover the layout. If every variable is named after a tensor, it stands for all of that
// tensor's values. Otherwise they stand for the values of the one tensor, in order.
std::vector<RangeRun> AssignRanges(const Settings& settings, const Layout& layout,
                                   const Bounds& bounds);

// A scalar for each variable, by its name.
Layout LayoutOfVariables(const pb::Config& config);

// One vector named "x", or for a size of 0 the config's variables.
Layout PointLayout(const pb::Config& config, std::size_t size);

// Such as `"hidden.bias"[3]`.
std::string Locate(const Layout& layout, std::size_t position);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_SPACE_RANGES_H_
