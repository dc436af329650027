// Items are normals drawn.

#include "core/src/noise/noise.h"

#include <benchmark/benchmark.h>

#include <vector>

#include "base/src/memory.h"

namespace saltus::internal {
namespace {

void PerturbMirroredPair(benchmark::State& state) {
  const AlignedArray<float> mean(state.range(0));
  AlignedArray<float> plus(mean.size());
  AlignedArray<float> minus(mean.size());
  while (state.KeepRunning()) PerturbMirrored({}, 0, mean.span(), 0.1F, plus.data(), minus.data());
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(PerturbMirroredPair)->Arg(10)->Arg(2'000)->Arg(1'000'000)->Arg(10'000'000);

void FormGradient(benchmark::State& state) {
  const std::vector<float> weights(32, 1);
  AlignedArray<float> gradient(state.range(0));
  while (state.KeepRunning()) AddWeightedNoise({}, 0, weights, gradient.span());
  state.SetItemsProcessed(state.iterations() * state.range(0) * std::ssize(weights));
}
BENCHMARK(FormGradient)->Arg(10)->Arg(2'000)->Arg(1'000'000);

}  // namespace
}  // namespace saltus::internal
