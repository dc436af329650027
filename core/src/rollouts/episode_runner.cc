#include "core/src/rollouts/episode_runner.h"

#include <algorithm>
#include <cmath>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "core/src/rollouts/forward.h"
#include "core/src/rollouts/tally.h"
#include "saltus/report.h"

namespace saltus::internal {

EpisodeRunner::EpisodeRunner(const Network& network, EnvironmentSource& source)
    : network_(network),
      max_steps_(source.spec().max_steps),
      simulator_(source.MakeSimulator()),
      lanes_(SimdLanes()),
      capacity_(RoundUp(source.most_vectors() * lanes_, kMaxLanes)),
      running_(capacity_),
      done_(capacity_),
      rewards_(capacity_),
      returns_(capacity_),
      steps_(capacity_),
      observations_(network.observations() * capacity_),
      actions_(network.actions().size() * capacity_),
      scratch_(2 * network.widest_layer() * capacity_) {}

double EpisodeRunner::Bytes(const Network& network, std::size_t most_vectors) {
  const std::size_t rows =
      network.observations() + network.actions().size() + 2 * network.widest_layer();
  return static_cast<double>(rows * RoundUp(most_vectors * SimdLanes(), kMaxLanes) * sizeof(float));
}

void EpisodeRunner::Play(const PackedWeights& weights, Mode mode, std::size_t vectors,
                         std::size_t used_lanes,
                         FunctionRef<std::uint64_t(std::size_t, std::size_t)> seed) {
  const std::size_t size = vectors * lanes_;
  const Batch batch{size,
                    RoundUp(size, kMaxLanes),
                    running_.data(),
                    actions_.data(),
                    observations_.data(),
                    rewards_.data(),
                    done_.data()};
  seeds_.assign(size, 0);
  for (std::size_t slot = 0; slot < capacity_; ++slot) {
    const bool used = slot < size && slot % lanes_ < used_lanes;
    if (used) seeds_[slot] = seed(slot / lanes_, slot % lanes_);
    running_[slot] = static_cast<std::int32_t>(used);
    done_[slot] = 0;
    rewards_[slot] = returns_[slot] = steps_[slot] = 0;
  }
  std::fill(observations_.begin(), observations_.end(), 0.0F);

  const Tally tally{running_.data(), returns_.data(), steps_.data()};
  ForwardPass pass{observations_.data(), actions_.data(), batch.stride, vectors, scratch_.data()};
  simulator_->Reset(seeds_, mode, batch);
  bool any_running = AddToTally(batch, network_.observations(), 0, tally);
  for (std::int64_t step = 0; any_running && step < max_steps_; ++step) {
    pass.backward = !pass.backward;
    Forward(network_, weights, pass);
    simulator_->Step(batch);
    any_running = AddToTally(batch, network_.observations(), 1, tally);
  }
}

Episode EpisodeRunner::episode(std::size_t vector, std::size_t lane) const {
  const std::size_t slot = vector * lanes_ + lane;
  return {std::isfinite(returns_[slot]) ? returns_[slot] : kNoValue,
          static_cast<std::int64_t>(steps_[slot]), simulator_->ErrorOf(slot)};
}

}  // namespace saltus::internal
