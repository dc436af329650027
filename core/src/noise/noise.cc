#include "core/src/noise/noise.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/src/noise/noise.cc"
#include <hwy/foreach_target.h>

#include "core/src/noise/normals-inl.h"
#include "core/src/noise/signs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

template <class Consume>
HWY_INLINE void ForEachDraw(const PhiloxLanes& philox, const Stream& stream, std::size_t begin,
                            std::size_t size, Consume consume,
                            const std::array<const float*, 3> touched = {}) {
  if (stream.purpose == Purpose::kSigns)
    return ForEachSign(philox, stream, begin, size, consume, touched);
  ForEachNormal(philox, stream, begin, size, consume, touched);
}

void PerturbKernel(const Stream& stream, std::size_t begin, std::span<const float> mean,
                   float sigma, float* out) {
  ForEachDraw(PhiloxLanes(stream.seed), stream, begin, mean.size(),
              [=](std::size_t i, Floats z, std::size_t count) HWY_ATTR {
                const Floats centre = LoadFirst(kFloats, &mean[i], count);
                StoreFirst(hn::MulAdd(Splat(sigma), z, centre), kFloats, out + i, count);
              },
              {mean.data(), out});
}

void PerturbMirroredKernel(const Stream& stream, std::size_t begin, std::span<const float> mean,
                           float sigma, float* plus, float* minus) {
  ForEachDraw(PhiloxLanes(stream.seed), stream, begin, mean.size(),
              [=](std::size_t i, Floats z, std::size_t count) HWY_ATTR {
                const Floats centre = LoadFirst(kFloats, &mean[i], count);
                StoreFirst(hn::MulAdd(Splat(sigma), z, centre), kFloats, plus + i, count);
                StoreFirst(hn::MulAdd(Splat(-sigma), z, centre), kFloats, minus + i, count);
              },
              {mean.data(), plus, minus});
}

void DrawNoiseKernel(const Stream& stream, std::size_t begin, std::span<float> out) {
  ForEachDraw(PhiloxLanes(stream.seed), stream, begin, out.size(),
              [=](std::size_t i, Floats z, std::size_t count)
                  HWY_ATTR { StoreFirst(z, kFloats, &out[i], count); });
}

void PerturbEachKernel(const Stream& stream, std::size_t begin, std::span<const float> mean,
                       const float* sigmas, float sign, float* plus, float* minus) {
  ForEachNormal(PhiloxLanes(stream.seed), stream, begin, mean.size(),
                [=](std::size_t i, Floats z, std::size_t count) HWY_ATTR {
                  const Floats centre = LoadFirst(kFloats, &mean[i], count);
                  const Floats sigma = hn::Mul(LoadFirst(kFloats, sigmas + i, count), Splat(sign));
                  StoreFirst(hn::MulAdd(sigma, z, centre), kFloats, plus + i, count);
                  if (minus != nullptr)
                    StoreFirst(hn::NegMulAdd(sigma, z, centre), kFloats, minus + i, count);
                },
                {mean.data(), plus, minus});
}

void SumNoiseAndSquaresKernel(Stream stream, std::size_t begin, std::span<const float> u,
                              std::span<const float> v, std::span<float> noise,
                              std::span<float> squares) {
  constexpr std::size_t kTile = 1024;
  const PhiloxLanes philox(stream.seed);
  HWY_ALIGN float first[kTile];
  HWY_ALIGN float second[kTile];
  for (std::size_t offset = 0; offset < noise.size(); offset += kTile) {
    const std::size_t size = std::min(kTile, noise.size() - offset);
    const std::size_t padded = RoundUp(size, kNoiseBlock);
    std::fill_n(first, padded, 0.0F);
    std::fill_n(second, padded, 0.0F);
    for (stream.member = 0; stream.member < u.size(); ++stream.member) {
      const Floats on_noise = Splat(u[stream.member]);
      const Floats on_square = Splat(v[stream.member]);
      ForEachNormal(
          philox, stream, begin + offset, padded,
          [&](std::size_t i, Floats z, std::size_t /*count*/) HWY_ATTR {
            hn::Store(hn::MulAdd(on_noise, z, hn::Load(kFloats, first + i)), kFloats, first + i);
            hn::Store(
                hn::MulAdd(on_square, hn::MulSub(z, z, Splat(1)), hn::Load(kFloats, second + i)),
                kFloats, second + i);
          });
    }
    std::copy_n(first, size, &noise[offset]);
    std::copy_n(second, size, &squares[offset]);
  }
}

void AddWeightedNoiseKernel(Stream stream, std::size_t begin, std::span<const float> weights,
                            std::span<float> sum) {
  constexpr std::size_t kTile = 2048;  // Stays in L1 while every member adds to it.
  const PhiloxLanes philox(stream.seed);
  HWY_ALIGN float tile[kTile];
  for (std::size_t offset = 0; offset < sum.size(); offset += kTile) {
    const std::size_t size = std::min(kTile, sum.size() - offset);
    const std::size_t padded = RoundUp(size, kNoiseBlock);
    std::fill(std::copy_n(&sum[offset], size, tile), tile + padded, 0.0F);
    for (stream.member = 0; stream.member < weights.size(); ++stream.member) {
      if (weights[stream.member] == 0) continue;
      const Floats weight = Splat(weights[stream.member]);
      ForEachDraw(philox, stream, begin + offset, padded,
                  [&](std::size_t i, Floats z, std::size_t /*count*/) HWY_ATTR {
                    hn::Store(hn::MulAdd(weight, z, hn::Load(kFloats, tile + i)), kFloats,
                              tile + i);
                  });
    }
    std::copy_n(tile, size, &sum[offset]);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(PerturbKernel);
HWY_EXPORT(PerturbMirroredKernel);
HWY_EXPORT(AddWeightedNoiseKernel);
HWY_EXPORT(DrawNoiseKernel);
HWY_EXPORT(PerturbEachKernel);
HWY_EXPORT(SumNoiseAndSquaresKernel);

void DrawNoise(const Stream& stream, std::size_t begin, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(DrawNoiseKernel)(stream, begin, out);
}

void PerturbEach(const Stream& stream, std::size_t begin, std::span<const float> mean,
                 const float* sigmas, float sign, float* plus, float* minus) {
  HWY_DYNAMIC_DISPATCH(PerturbEachKernel)(stream, begin, mean, sigmas, sign, plus, minus);
}

void SumNoiseAndSquares(Stream stream, std::size_t begin, std::span<const float> u,
                        std::span<const float> v, std::span<float> noise,
                        std::span<float> squares) {
  HWY_DYNAMIC_DISPATCH(SumNoiseAndSquaresKernel)(stream, begin, u, v, noise, squares);
}

void Perturb(const Stream& stream, std::size_t begin, std::span<const float> mean, float sigma,
             float* out) {
  HWY_DYNAMIC_DISPATCH(PerturbKernel)(stream, begin, mean, sigma, out);
}

void PerturbMirrored(const Stream& stream, std::size_t begin, std::span<const float> mean,
                     float sigma, float* plus, float* minus) {
  HWY_DYNAMIC_DISPATCH(PerturbMirroredKernel)(stream, begin, mean, sigma, plus, minus);
}

void AddWeightedNoise(Stream stream, std::size_t begin, std::span<const float> weights,
                      std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(AddWeightedNoiseKernel)(stream, begin, weights, sum);
}

}  // namespace saltus::internal
#endif
