// Items are multiply-adds for the network, and steps for whole episodes.

#include <benchmark/benchmark.h>

#include "base/src/simd.h"
#include "policies/src/rollouts/episode_runner.h"
#include "policies/src/rollouts/forward.h"
#include "tasks/src/control/environments.h"

namespace saltus::internal {
namespace {

Network MakeNetwork(const EnvironmentSpec& spec, std::int64_t width) {
  pb::NetworkConfig config;
  for (int layer = 0; layer < 2 && width > 0; ++layer) config.add_hidden(width);
  return {spec.observations, config, spec.actions};
}

void ForwardOneMemberPerLane(benchmark::State& state) {
  const Network network = MakeNetwork(Pendulum().Spec(), state.range(0));
  const PackedWeights weights(network, SimdLanes());
  const std::size_t stride = state.range(1) * kMaxLanes;
  AlignedArray<float> observations(network.observations() * stride);
  AlignedArray<float> actions(stride);
  AlignedArray<float> scratch(2 * network.widest_layer() * stride);
  ForwardPass pass{observations.data(), actions.data(), stride,
                   static_cast<std::size_t>(state.range(1)), scratch.data()};
  while (state.KeepRunning()) {
    pass.backward = !pass.backward;
    Forward(network, weights, pass);
  }
  state.SetItemsProcessed(
      state.iterations() *
      static_cast<std::int64_t>(network.layout().size() * pass.vectors * SimdLanes()));
}
BENCHMARK(ForwardOneMemberPerLane)
    ->ArgNames({"width", "episodes"})
    ->ArgsProduct({{16, 24, 32, 64}, {1, 4}});

void PlayPendulum(benchmark::State& state) {
  EnvironmentSource source(BatchEnvironmentFactory([] { return std::make_unique<Pendulum>(); }));
  const Network network = MakeNetwork(source.spec(), state.range(0));
  const PackedWeights weights(network, SimdLanes());
  EpisodeWatch watch(source.spec().max_steps);
  EpisodeRunner runner(network, source, watch);
  while (state.KeepRunning()) {
    runner.Play([&](const ForwardPass& pass) { Forward(network, weights, pass); }, {}, Mode::kTrain,
                1, [](std::size_t slot) { return std::optional<std::uint64_t>(slot); });
  }
  state.SetItemsProcessed(state.iterations() * source.spec().max_steps *
                          static_cast<std::int64_t>(SimdLanes()));
}
BENCHMARK(PlayPendulum)->ArgName("width")->Arg(0)->Arg(32);

}  // namespace
}  // namespace saltus::internal
