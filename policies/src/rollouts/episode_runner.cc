#include "policies/src/rollouts/episode_runner.h"

#include <algorithm>
#include <cmath>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "policies/src/rollouts/observations.h"
#include "policies/src/rollouts/tally.h"
#include "proto/src/output_values.h"
#include "saltus/report.h"

namespace saltus::internal {

EpisodeRunner::EpisodeRunner(const Network& network, EnvironmentSource& source, EpisodeWatch& watch,
                             std::size_t most_vectors)
    : network_(network),
      watch_(watch),
      slow_(source.one_at_a_time()),
      simulator_(source.MakeSimulator()),
      lanes_(source.lanes()),
      capacity_(RoundUp(most_vectors * lanes_, kMaxLanes)),
      running_(capacity_),
      done_(capacity_),
      rewards_(capacity_),
      returns_(capacity_),
      steps_(capacity_),
      observations_(network.observations() * capacity_),
      inputs_(observations_.size()),
      actions_(network.actions().size() * capacity_),
      scratch_(network.scratch_size() * capacity_),
      state_(network.state_size() * capacity_),
      origins_(network.config().normalize() ? observations_.size() : 0),
      sums_(origins_.size()),
      squares_(origins_.size()) {}

double EpisodeRunner::Bytes(const Network& network) {
  const std::size_t rows = (network.config().normalize() ? 7 : 2) * network.observations() +
                           network.actions().size() + network.scratch_size() + network.state_size();
  return static_cast<double>(rows * kMostVectors * SimdLanes() * sizeof(float));
}

void EpisodeRunner::Play(Act act, const Normalizer& learned, Mode mode, std::size_t vectors,
                         SeedOf seed) {
  const Normalizer& normalizer = network_.Effective(learned);
  const std::size_t size = vectors * lanes_;
  stride_ = RoundUp(size, kMaxLanes);
  const Batch batch{
      size,        stride_, running_.data(), actions_.data(), observations_.data(), rewards_.data(),
      done_.data()};
  Batch used = batch;  // Up to its last episode.
  seeds_.assign(size, 0);
  for (std::size_t slot = 0; slot < stride_; ++slot) {
    const std::optional<std::uint64_t> own = slot < size ? seed(slot) : std::nullopt;
    if (own) seeds_[slot] = *own;
    if (own) used.size = slot + 1;
    running_[slot] = static_cast<std::int32_t>(own.has_value());
    done_[slot] = 0;
    rewards_[slot] = returns_[slot] = steps_[slot] = 0;
  }
  const std::size_t values = network_.observations() * stride_;
  std::fill_n(observations_.begin(), values, 0.0F);
  std::fill_n(state_.begin(), network_.state_size() * stride_, 0.0F);
  // A vector environment also steps the slots that have no episode.
  const ActionSpace& space = network_.actions();
  for (std::size_t i = 0; i < space.size(); ++i) {
    std::fill_n(&actions_[i * stride_], stride_,
                space.discrete() ? 0 : std::clamp(0.0F, space.low[i], space.high[i]));
  }

  const Tally tally{running_.data(), returns_.data(), steps_.data()};
  ForwardPass pass{normalizer.empty() ? observations_.data() : inputs_.data(),
                   actions_.data(),
                   stride_,
                   vectors,
                   scratch_.data(),
                   lanes_};
  pass.state = state_.data();
  const EpisodeWatch::Clock::time_point begin = watch_.Begin();
  simulator_->Reset(seeds_, mode, batch);
  if (normalizer.empty()) watch_.CheckUnits(observations_.span().first(values));
  observing_ = mode == Mode::kTrain && !origins_.empty();
  if (observing_) {
    std::copy_n(observations_.begin(), values, origins_.begin());
    std::fill_n(sums_.begin(), values, 0.0);
    std::fill_n(squares_.begin(), values, 0.0);
  }
  bool any_running = AddToTally(lanes_, used, network_.observations(), 0, tally);
  std::int64_t next_look = 0;
  for (std::int64_t step = 0, most = watch_.max_steps(); any_running && step < most; ++step) {
    if (step == next_look) {
      next_look = watch_.Look(step, begin, slow_);
      if (next_look == 0) {
        std::fill_n(returns_.begin(), stride_, kNoValue);
        return;
      }
    }
    if (observing_)
      AddDistances(lanes_, used, network_.observations(), origins_.data(), sums_.data(),
                   squares_.data());
    if (!normalizer.empty()) Normalize(lanes_, batch, normalizer, inputs_.data());
    pass.backward = !pass.backward;
    act(pass);
    simulator_->Step(batch);
    any_running = AddToTally(lanes_, used, network_.observations(), 1, tally);
  }
}

Episode EpisodeRunner::episode(std::size_t slot) const {
  return {std::isfinite(returns_[slot]) ? returns_[slot] : kNoValue,
          static_cast<std::int64_t>(steps_[slot]), simulator_->ErrorOf(slot)};
}

Trial EpisodeRunner::TrialOf(std::size_t slot, std::span<const std::string> names) const {
  if (!std::isfinite(returns_[slot])) return {.cause = "an episode failed"};
  Outputs outputs = simulator_->OutputsOf(slot);
  outputs[std::string(kReturnOutput)] = returns_[slot];
  return internal::TrialOf(names, std::move(outputs));
}

void EpisodeRunner::AddObservations(std::size_t slot, Moments& moments) {
  if (!observing_ || !std::isfinite(returns_[slot])) return;
  of_episode_.count = static_cast<std::int64_t>(steps_[slot]);
  of_episode_.mean.clear();
  of_episode_.squares.clear();
  for (std::size_t at = slot; at < network_.observations() * stride_; at += stride_) {
    const double distance = sums_[at] / steps_[slot];
    of_episode_.mean.push_back(origins_[at] + distance);
    of_episode_.squares.push_back(std::max(squares_[at] - distance * sums_[at], 0.0));
  }
  moments.Merge(of_episode_);
}

}  // namespace saltus::internal
