#ifndef SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_H_
#define SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_H_

#include <array>
#include <cstdint>

namespace saltus::internal {

enum class Activation : std::uint8_t { kNone, kTanh, kRelu };

// tanh x is x times the first polynomial of x^2 over the second, with x clipped to the limit. It is
// a minimax fit, good to 5e-7.
inline constexpr float kTanhLimit = 7.6F;
inline constexpr std::array kTanhNumerator = {1.0F, 0.129595578F, 0.00298776454F, 1.18357484e-05F};
inline constexpr std::array kTanhDenominator = {1.0F, 0.462928206F, 0.0239649005F, 0.000243918272F,
                                                2.59180041e-07F};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_PRODUCTS_ACTIVATION_H_
