#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_RUNNER_POOL_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_RUNNER_POOL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/src/noise/stream.h"
#include "policies/src/rollouts/episode_runner.h"
#include "saltus/train.h"

namespace saltus::internal {

// A failed episode's return is NaN.
// With declared outputs there is a trial for each episode, and its objective stands for the return.
TestScore ScoreOf(std::span<const double> returns, std::span<const std::string> outputs,
                  std::span<const Trial> trials);

// Episodes of one set of weights.
struct PolicyTest {
  std::span<const float> weights;
  const Normalizer& normalizer;
  std::int64_t episodes;
  Stream seeds;                            // Episode i starts from seeds.Bits(i).
  std::span<const std::string> outputs{};  // Those that the config declares, if it has any.
  // If set, it hears on the caller's thread how many have been played.
  std::function<void(std::int64_t)> progress{};
  Mode mode = Mode::kTest;
};

// An EpisodeRunner for each worker, made by that worker when it first needs one.
class RunnerPool {
 public:
  // Once the watch gives up, a test ends early and gives no score.
  RunnerPool(const Network& network, EnvironmentSource& source, int threads, EpisodeWatch& watch);

  EpisodeRunner& RunnerOf(int worker);

  // The slots to fill at a time, of `vectors` vectors, so that `count` members or episodes occupy
  // every thread.
  std::size_t SlotsToUse(std::size_t count, std::size_t vectors) const;

  // On all threads.
  TestScore Test(const PolicyTest& test);

  // Of one member. Plain environments cost an instance a slot.
  std::size_t episodes_at_once() const {
    return source_.batched() ? EpisodeRunner::kMostVectors : 1;
  }
  bool batched() const { return source_.batched(); }
  std::size_t lanes() const { return source_.lanes(); }
  std::size_t threads() const { return runners_.size(); }

 private:
  const Network& network_;
  EnvironmentSource& source_;
  EpisodeWatch& watch_;
  std::vector<std::unique_ptr<EpisodeRunner>> runners_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_RUNNER_POOL_H_
