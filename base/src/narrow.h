#ifndef SALTUS_BASE_SRC_NARROW_H_
#define SALTUS_BASE_SRC_NARROW_H_

#include <algorithm>
#include <limits>

namespace saltus::internal {

// The nearest float, also for a value beyond their range, where a plain cast is undefined.
inline float Narrowed(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -kLargest, kLargest));
}

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_NARROW_H_
