#ifndef SALTUS_CORE_SRC_NOISE_NOISE_H_
#define SALTUS_CORE_SRC_NOISE_NOISE_H_

#include <cstddef>
#include <span>

#include "core/src/noise/stream.h"

// Kernels that draw a stream's noise z as they use it. It is standard normal, or for
// Purpose::kSigns -1 or 1. Each covers the positions from `begin`, a multiple of kNoiseBlock, and
// none allocates.
namespace saltus::internal {

// out = z.
void DrawNoise(const Stream& stream, std::size_t begin, std::span<float> out);

// out = mean + sigma z.
void Perturb(const Stream& stream, std::size_t begin, std::span<const float> mean, float sigma,
             float* out);

// plus = mean + sigma z and minus = mean - sigma z, from one draw.
void PerturbMirrored(const Stream& stream, std::size_t begin, std::span<const float> mean,
                     float sigma, float* plus, float* minus);

// plus = mean + sign sigmas z, and the opposite unless `minus` is null. It takes no signs.
void PerturbEach(const Stream& stream, std::size_t begin, std::span<const float> mean,
                 const float* sigmas, float sign, float* plus, float* minus);

// Writes the sums of u[m] z and of v[m] (z^2 - 1), over the members m of `stream` in their order.
// It takes no signs.
void SumNoiseAndSquares(Stream stream, std::size_t begin, std::span<const float> u,
                        std::span<const float> v, std::span<float> noise, std::span<float> squares);

// Adds weights[m] times the z of `stream` with member m to `sum`, in the order of m.
void AddWeightedNoise(Stream stream, std::size_t begin, std::span<const float> weights,
                      std::span<float> sum);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_NOISE_H_
