// The state of the `wide` workload, written and synced to the temporary folder.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include "saltus/saltus.h"

namespace {

void SaveWide(benchmark::State& state) {
  const saltus::Engine engine(saltus::ParseConfig("population: 256 open_es {}"),
                              std::vector<float>(1'000'000, 1));
  const auto path =
      std::filesystem::temp_directory_path() / ("saltus-" + std::to_string(getpid()) + ".ckpt");
  while (state.KeepRunning()) engine.Save(path);
  state.SetItemsProcessed(state.iterations());
  std::filesystem::remove(path);
}
BENCHMARK(SaveWide)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
