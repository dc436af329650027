#ifndef SALTUS_BASE_SRC_ARITHMETIC_H_
#define SALTUS_BASE_SRC_ARITHMETIC_H_

#include <cstddef>

namespace saltus::internal {

// The most parameters in a layout or a tensor, and the length of a noise stream.
inline constexpr std::size_t kMostValues = std::size_t{1} << 34;

constexpr std::size_t DivideUp(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::size_t RoundUp(std::size_t value, std::size_t multiple) {
  return DivideUp(value, multiple) * multiple;
}

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_ARITHMETIC_H_
