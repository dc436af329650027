#include <benchmark/benchmark.h>

#include "base/src/simd.h"

int main(int argc, char** argv) {
  saltus::internal::ApplySimdCap();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
