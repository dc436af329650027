// What two cores can do at best: multiply-adds in registers, normals in the cache, and memory.

#include <benchmark/benchmark.h>

#include "base/src/memory.h"
#include "core/src/noise/noise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmark/kernels/limits.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// Returns how many it made.
std::int64_t MultiplyAddKernel(float* result) {
  constexpr std::int64_t kChains = 12;
  constexpr std::int64_t kRounds = 10000;
  const Floats factor = Splat(*result);
  Floats sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = Splat(static_cast<float>(i));
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(12)
    for (Floats& sum : sums) sum = hn::MulAdd(factor, factor, sum);
  }
  for (const Floats& sum : sums) result[1] += hn::GetLane(sum);
  return kChains * kRounds * static_cast<std::int64_t>(kLanes);
}

// Like an Adam step with no arithmetic: it reads four arrays, and writes three of them back.
void StreamKernel(const float* read, float* written, std::size_t size) {
  for (std::size_t i = 0; i < size; i += kLanes) {
    const Floats value = hn::Load(kFloats, read + i);
    for (float* place : {written + i, written + size + i, written + 2 * size + i})
      hn::Store(hn::Add(hn::Load(kFloats, place), value), kFloats, place);
  }
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(MultiplyAddKernel);
HWY_EXPORT(StreamKernel);

void LimitOfMultiplyAdds(benchmark::State& state) {
  std::array<float, 2> values = {0.5F, 0};
  std::int64_t count = 0;
  while (state.KeepRunning()) count += HWY_DYNAMIC_DISPATCH(MultiplyAddKernel)(values.data());
  state.SetItemsProcessed(count);
}
BENCHMARK(LimitOfMultiplyAdds)->Threads(2)->UseRealTime();

void LimitOfNormals(benchmark::State& state) {
  AlignedArray<float> normals(4096);
  while (state.KeepRunning()) DrawNoise({}, 0, normals.span());
  state.SetItemsProcessed(state.iterations() * std::ssize(normals));
}
BENCHMARK(LimitOfNormals)->Threads(2)->UseRealTime();

void LimitOfBytes(benchmark::State& state) {
  constexpr std::size_t kSize = 5'000'016;
  AlignedArray<float> read(kSize);
  AlignedArray<float> written(3 * kSize);
  std::fill(read.begin(), read.end(), 1);
  std::fill(written.begin(), written.end(), 1);
  while (state.KeepRunning())
    HWY_DYNAMIC_DISPATCH(StreamKernel)(read.data(), written.data(), kSize);
  state.SetItemsProcessed(state.iterations() *
                          static_cast<std::int64_t>(7 * sizeof(float) * kSize));
}
BENCHMARK(LimitOfBytes)->Threads(2)->UseRealTime();

}  // namespace
}  // namespace saltus::internal
#endif
