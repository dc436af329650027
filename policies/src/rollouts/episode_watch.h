#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_WATCH_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_WATCH_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "saltus/environment.h"
#include "saltus/report.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Keeps an episode that never ends from holding up a run. Once one episode alone has passed a stop
// rule, or the run is interrupted, all episodes are given up. Threads share it.
class EpisodeWatch {
 public:
  using Clock = std::chrono::steady_clock;
  using Notify = std::function<void(const std::string&)>;

  // Only ends episodes after so many steps.
  explicit EpisodeWatch(std::int64_t max_steps) : max_steps_(max_steps) {}
  // For a complete config. `usual_steps` is the length that the environment promises to keep to.
  EpisodeWatch(const pb::Config& config, const EnvironmentSpec& spec, std::int64_t usual_steps,
               const std::atomic<bool>* interrupt, Notify notify);

  std::int64_t max_steps() const { return max_steps_; }

  // What to pass to Look for an episode that starts now.
  Clock::time_point Begin() const { return most_seconds_ > 0 ? Clock::now() : Clock::time_point(); }
  // For an episode that has taken `steps` and goes on: the step at which to look again, or 0 to
  // give up. Looks become rarer, unless each step is known to be `slow`.
  std::int64_t Look(std::int64_t steps, Clock::time_point begin, bool slow);

  // Call it with the first observations of an episode. Once, it may say that they need a
  // normaliser.
  void CheckUnits(std::span<const float> observations);

  bool gave_up() const {
    return overrun() != StopReason::kNone || (interrupt_ != nullptr && *interrupt_);
  }
  // The stop rule that an episode has passed, if any.
  StopReason overrun() const { return overrun_; }

 private:
  std::int64_t max_steps_;
  std::int64_t most_steps_ = INT64_MAX;
  double most_seconds_ = 0;  // 0 is no limit.
  const std::atomic<bool>* interrupt_ = nullptr;
  Notify notify_;
  // What is yet to be said, if it turns out to be so.
  std::atomic<bool> minds_length_ = false;
  std::atomic<bool> minds_units_ = false;
  std::atomic<StopReason> overrun_ = StopReason::kNone;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_EPISODE_WATCH_H_
