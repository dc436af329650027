#include "policies/src/rollouts/episode_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/src/rollout_values.h"

namespace saltus::internal {
namespace {

// A run with a small limit for a quick trial must still finish episodes of an ordinary length.
constexpr std::int64_t kOrdinarySteps = 100'000;
constexpr double kOrdinarySeconds = 1;

constexpr std::int64_t kStepsWorthANotice = 1'000'000;

}  // namespace

EpisodeWatch::EpisodeWatch(const pb::Config& config, const EnvironmentSpec& spec,
                           std::int64_t usual_steps, const std::atomic<bool>* interrupt,
                           Notify notify)
    : max_steps_(spec.max_steps), interrupt_(interrupt), notify_(std::move(notify)) {
  const pb::ControlConfig& control = config.task().control();
  if (control.has_max_steps()) max_steps_ = std::min(max_steps_, control.max_steps());
  const pb::StopConfig& stop = config.stop();
  if (stop.has_steps() && std::min(max_steps_, usual_steps) > kOrdinarySteps)
    most_steps_ = stop.steps();
  if (stop.has_seconds()) most_seconds_ = std::max(stop.seconds(), kOrdinarySeconds);
  minds_length_ = !control.has_max_steps() && !config.task().has_mujoco();
  minds_units_ = !RolloutValues(config).network().normalize();
}

void EpisodeWatch::CheckUnits(std::span<const float> observations) {
  constexpr float kSaturating = 50;
  if (!minds_units_ || !minds_units_.exchange(false)) return;
  float largest = 0;
  for (const float value : observations) largest = std::fmax(largest, std::abs(value));
  if (largest < kSaturating || std::isinf(largest)) return;
  notify_(fmt::format(
      "an observation is as large as {:.3g}, which a network can hardly learn from; set "
      "normalize: true in the network block",
      largest));
}

std::int64_t EpisodeWatch::Look(std::int64_t steps, Clock::time_point begin, bool slow) {
  if (steps >= most_steps_) {
    overrun_ = StopReason::kSteps;
  } else if (most_seconds_ > 0 &&
             Clock::now() - begin > std::chrono::duration<double>(most_seconds_)) {
    overrun_ = StopReason::kSeconds;
  }
  if (gave_up()) return 0;
  if (steps >= kStepsWorthANotice && minds_length_.exchange(false)) {
    notify_(fmt::format(
        "an episode has not ended after {} steps; if it never does, set task.control.max_steps",
        kStepsWorthANotice));
  }
  constexpr std::int64_t kShortestGap = 16;
  constexpr std::int64_t kLongestGap = 1024;
  return std::min(steps + (slow ? 1 : std::clamp(steps / 4, kShortestGap, kLongestGap)),
                  most_steps_);
}

}  // namespace saltus::internal
