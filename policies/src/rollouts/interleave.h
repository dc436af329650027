#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_INTERLEAVE_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_INTERLEAVE_H_

#include <cstddef>
#include <cstring>

namespace saltus::internal {

// Puts value i of row m at to[i * step + m], for `count` values of kRows rows. It needs only the
// vectors of four floats that every processor has, so it is not dispatched.
template <std::size_t kRows>
void Interleave(const float* rows, std::size_t stride, float* to, std::size_t step,
                std::size_t count) {
  std::size_t i = 0;
  if constexpr (kRows == 4) {
    using Quad = float __attribute__((vector_size(16)));
    for (; i + 4 <= count; i += 4) {
      const auto row = [&](std::size_t m) {
        Quad x;
        std::memcpy(&x, rows + m * stride + i, sizeof(x));
        return x;
      };
      const Quad a = row(0), b = row(1), c = row(2), d = row(3);
      const auto low = [](Quad x, Quad y) { return Quad{x[0], y[0], x[1], y[1]}; };
      const auto high = [](Quad x, Quad y) { return Quad{x[2], y[2], x[3], y[3]}; };
      const auto put = [&](std::size_t k, Quad x) {
        std::memcpy(to + (i + k) * step, &x, sizeof(x));
      };
      put(0, low(low(a, c), low(b, d)));
      put(1, high(low(a, c), low(b, d)));
      put(2, low(high(a, c), high(b, d)));
      put(3, high(high(a, c), high(b, d)));
    }
  }
  for (; i < count; ++i) {
    for (std::size_t m = 0; m < kRows; ++m) to[i * step + m] = rows[m * stride + i];
  }
}

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_INTERLEAVE_H_
