#ifndef SALTUS_CORE_SRC_NOISE_PHILOX_H_
#define SALTUS_CORE_SRC_NOISE_PHILOX_H_

#include <array>
#include <cstdint>

namespace saltus::internal {

// Philox4x32-7 (Salmon et al. 2011). Seven rounds are the fewest that pass BigCrush.
inline constexpr int kPhiloxRounds = 7;
inline constexpr std::array<std::uint32_t, 2> kPhiloxMultipliers = {0xD2511F53, 0xCD9E8D57};
inline constexpr std::array<std::uint32_t, 2> kPhiloxKeySteps = {0x9E3779B9, 0xBB67AE85};

using PhiloxWords = std::array<std::uint32_t, 4>;

constexpr std::uint32_t Low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t High(std::uint64_t value) { return Low(value >> 32); }

constexpr std::array<std::uint32_t, 2> PhiloxRoundKey(std::uint64_t key, std::uint32_t round) {
  return {Low(key) + round * kPhiloxKeySteps[0], High(key) + round * kPhiloxKeySteps[1]};
}

constexpr PhiloxWords Philox(PhiloxWords x, std::uint64_t key) {
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const auto round_key = PhiloxRoundKey(key, round);
    const std::uint64_t first = std::uint64_t{x[0]} * kPhiloxMultipliers[0];
    const std::uint64_t second = std::uint64_t{x[2]} * kPhiloxMultipliers[1];
    x = {High(second) ^ x[1] ^ round_key[0], Low(second), High(first) ^ x[3] ^ round_key[1],
         Low(first)};
  }
  return x;
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_PHILOX_H_
