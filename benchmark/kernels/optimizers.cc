// Items are weights. Bytes are those that each pass must read or write, the input check included.

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstring>
#include <string>

#include "base/src/memory.h"
#include "base/src/threads.h"
#include "saltus/optimizer.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kWeights = 10'000'000;
constexpr int kThreads = 2;

void Count(benchmark::State& state, std::int64_t bytes_per_weight) {
  state.SetItemsProcessed(state.iterations() * kWeights);
  state.SetBytesProcessed(state.iterations() * kWeights * bytes_per_weight);
}

void MemoryCopy(benchmark::State& state) {
  const AlignedArray<float> from(kWeights);
  AlignedArray<float> to(kWeights);
  while (state.KeepRunning()) {
    ParallelShares(kThreads, kWeights, 1024, [&](std::size_t begin, std::size_t end) {
      std::memcpy(&to[begin], &from[begin], (end - begin) * sizeof(float));
    });
  }
  Count(state, 8);
}
BENCHMARK(MemoryCopy)->UseRealTime()->Unit(benchmark::kMillisecond);

// The weights and the gradient are ordinary vectors, as a caller's are.
void Step(benchmark::State& state, const std::string& block, std::int64_t bytes_per_weight) {
  Optimizer optimizer(
      ParseConfig("threads: " + std::to_string(kThreads) + " optimizer {" + block + "}"));
  std::vector<float> weights(kWeights, 1);
  std::vector<float> gradient(kWeights);
  for (std::size_t i = 0; i < gradient.size(); ++i)
    gradient[i] = static_cast<float>(i % 1000) / 500 - 0.999F;
  optimizer.Update("w", weights, gradient);
  while (state.KeepRunning()) optimizer.Update("w", weights, gradient);
  Count(state, bytes_per_weight);
}

struct Case {
  const char* name;
  const char* block;
  std::int64_t bytes_per_weight;
};

// Every rule reads the gradient twice and updates the weights, which is 16 bytes.
[[maybe_unused]] const bool kRegistered = [] {
  for (const Case& rule :
       {Case{"sgd", "sgd {}", 16}, Case{"sgd, momentum", "sgd { momentum: 0.9 }", 24},
        Case{"sgd, half momentum", "sgd { momentum: 0.9 } velocity_type: FLOAT16", 20},
        Case{"adam", "adam {}", 32}, Case{"adamax", "adamax {}", 32}, Case{"lamb", "lamb {}", 44},
        Case{"adagrad", "adagrad {}", 24}, Case{"rmsprop", "rmsprop {}", 24},
        Case{"rmsprop, centred", "rmsprop { centered: true }", 32},
        Case{"adadelta", "adadelta {}", 32}, Case{"clip_up", "clip_up {}", 36}}) {
    benchmark::RegisterBenchmark((std::string("Step/") + rule.name).c_str(), Step, rule.block,
                                 rule.bytes_per_weight)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace saltus::internal
