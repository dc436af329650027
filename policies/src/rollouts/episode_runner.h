#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_RUNNER_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_RUNNER_H_

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/src/function_ref.h"
#include "base/src/memory.h"
#include "core/src/ranking/trial.h"
#include "policies/src/networks/normalizer.h"
#include "policies/src/rollouts/environment_source.h"
#include "policies/src/rollouts/episode_watch.h"
#include "policies/src/rollouts/forward.h"

namespace saltus::internal {

struct Episode {
  double reward = 0;  // NaN if it failed.
  std::int64_t steps = 0;
  std::exception_ptr error;
};

// One worker's episodes, in lockstep: a slot for each, in whole SIMD vectors.
class EpisodeRunner {
 public:
  static constexpr std::size_t kMostVectors = 4;

  using Act = FunctionRef<void(const ForwardPass&)>;
  // The seed of a slot's episode, or nothing if it is not used.
  using SeedOf = FunctionRef<std::optional<std::uint64_t>(std::size_t slot)>;

  EpisodeRunner(const Network& network, EnvironmentSource& source, EpisodeWatch& watch,
                std::size_t most_vectors = kMostVectors);
  static double Bytes(const Network& network);

  // Plays an episode in the slots of `vectors` vectors. One that the watch gives up fails.
  void Play(Act act, const Normalizer& learned, Mode mode, std::size_t vectors, SeedOf seed);

  // During Play.
  std::span<const std::int32_t> running() const { return running_.span(); }
  bool AnyRuns(std::size_t first, std::size_t count) const {
    return std::ranges::any_of(running_.span().subspan(first, count), std::identity());
  }

  // These three are about one that the last Play played.
  Episode episode(std::size_t slot) const;
  // With the environment's own figures, for a config that declares these outputs.
  Trial TrialOf(std::size_t slot, std::span<const std::string> names) const;
  // In training with `normalize`, merges in the observations that it acted on, unless it failed.
  void AddObservations(std::size_t slot, Moments& moments);

 private:
  const Network& network_;
  EpisodeWatch& watch_;
  bool slow_;
  std::unique_ptr<Simulator> simulator_;
  std::size_t lanes_;
  std::size_t capacity_;  // In slots.
  std::size_t stride_ = 0;
  std::vector<std::uint64_t> seeds_;
  AlignedArray<std::int32_t> running_;
  AlignedArray<std::int32_t> done_;
  AlignedArray<double> rewards_;
  AlignedArray<double> returns_;
  AlignedArray<double> steps_;
  AlignedArray<float> observations_;
  AlignedArray<float> inputs_;
  AlignedArray<float> actions_;
  AlignedArray<float> scratch_;
  AlignedArray<float> state_;

  // Sums are of distances from the episode's first observation, so a constant has exactly no
  // spread.
  bool observing_ = false;
  AlignedArray<float> origins_;
  AlignedArray<double> sums_;
  AlignedArray<double> squares_;
  Moments of_episode_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_RUNNER_H_
