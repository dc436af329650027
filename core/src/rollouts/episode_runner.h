#ifndef SALTUS_CORE_SRC_ROLLOUTS_EPISODE_RUNNER_H_
#define SALTUS_CORE_SRC_ROLLOUTS_EPISODE_RUNNER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "core/src/networks/network.h"
#include "core/src/rollouts/environment_source.h"
#include "core/src/rollouts/packed_weights.h"

namespace saltus::internal {

struct Episode {
  double reward = 0;  // NaN if it failed.
  std::int64_t steps = 0;
  std::exception_ptr error;
};

// One worker's episodes, in lockstep: a slot for each, in whole SIMD vectors.
class EpisodeRunner {
 public:
  EpisodeRunner(const Network& network, EnvironmentSource& source);

  static double Bytes(const Network& network, std::size_t most_vectors);

  // Plays an episode in the first `used_lanes` lanes of each of `vectors` vectors, which are at
  // most source.most_vectors(). seed(vector, lane) starts it.
  void Play(const PackedWeights& weights, Mode mode, std::size_t vectors, std::size_t used_lanes,
            FunctionRef<std::uint64_t(std::size_t, std::size_t)> seed);

  // One that the last Play played.
  Episode episode(std::size_t vector, std::size_t lane) const;

 private:
  const Network& network_;
  std::int64_t max_steps_;
  std::unique_ptr<Simulator> simulator_;
  std::size_t lanes_;
  std::size_t capacity_;  // In slots.
  std::vector<std::uint64_t> seeds_;
  AlignedArray<std::int32_t> running_;
  AlignedArray<std::int32_t> done_;
  AlignedArray<double> rewards_;
  AlignedArray<double> returns_;
  AlignedArray<double> steps_;
  AlignedArray<float> observations_;
  AlignedArray<float> actions_;
  AlignedArray<float> scratch_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ROLLOUTS_EPISODE_RUNNER_H_
