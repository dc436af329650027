// Items are variables.

#include "tasks/src/functions/functions.h"

#include <benchmark/benchmark.h>

#include <functional>

#include "base/src/memory.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kDimension = 4096;

void Evaluate(benchmark::State& state,
              const std::function<double(std::span<const float>)>& function) {
  const AlignedArray<float> x(kDimension);
  while (state.KeepRunning()) benchmark::DoNotOptimize(function(x.span()));
  state.SetItemsProcessed(state.iterations() * kDimension);
}
BENCHMARK_CAPTURE(Evaluate, sphere, Sphere);
BENCHMARK_CAPTURE(Evaluate, ellipsoid, Ellipsoid(kDimension));
BENCHMARK_CAPTURE(Evaluate, rosenbrock, Rosenbrock);
BENCHMARK_CAPTURE(Evaluate, rastrigin, Rastrigin);

}  // namespace
}  // namespace saltus::internal
