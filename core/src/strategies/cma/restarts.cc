#include "core/src/strategies/cma/restarts.h"

#include <algorithm>
#include <cmath>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

double PopulationAfter(const pb::Config& config, std::int64_t large_runs) {
  constexpr double kLargest = 1 << 24;
  return std::min(kLargest, static_cast<double>(config.population()) *
                                IntegerPower(config.cma_es().population_factor(), large_runs));
}

}  // namespace

std::size_t Restarts::LargestPopulation(const pb::Config& config) {
  if (config.cma_es().noisy()) return config.cma_es().max_population();
  double largest = PopulationAfter(config, config.cma_es().max_restarts());
  // A run that the budget has room for may plan the next.
  if (config.stop().has_evaluations() && config.cma_es().has_population_factor()) {
    const auto budget =
        static_cast<double>(std::max(config.stop().evaluations(), config.population()));
    largest = std::min(largest, config.cma_es().population_factor() * budget);
  }
  return static_cast<std::size_t>(largest);
}

void Restarts::Spend(std::size_t evaluations) {
  state_.set_spent(state_.spent() + static_cast<std::int64_t>(evaluations));
}

Restarts::Plan Restarts::Next(const Stream& chance) {
  // The first run counts toward the small ones, so that the second is large.
  if (state_.small() || state_.count() == 0) {
    state_.set_small_total(state_.small_total() + state_.spent());
  } else {
    state_.set_large_total(state_.large_total() + state_.spent());
    state_.set_last_large(state_.spent());
  }
  state_.set_spent(0);
  state_.set_count(state_.count() + 1);
  state_.set_small(config_.cma_es().restarts() == pb::CmaEsConfig::BIPOP &&
                   state_.small_total() < state_.large_total());
  const double sigma = config_.cma_es().sigma();
  if (!state_.small()) {
    state_.set_large_runs(state_.large_runs() + 1);
    return {static_cast<std::size_t>(PopulationAfter(config_, state_.large_runs())), sigma};
  }
  const auto first = static_cast<double>(config_.population());
  const double ratio = std::max(PopulationAfter(config_, state_.large_runs()) / (2 * first), 1.0);
  const double u = chance.Uniform(0);
  return {static_cast<std::size_t>(first * Power(ratio, u * u)),
          sigma * Power(0.01, chance.Uniform(1))};
}

void Restarts::Load(const pb::CmaRecord& record, const CheckpointReader& checkpoint) {
  state_ = record.restarts();
  const auto counts = {state_.count(),       state_.large_runs(),  state_.spent(),
                       state_.small_total(), state_.large_total(), state_.last_large()};
  checkpoint.Require(std::all_of(counts.begin(), counts.end(), IsCount), "a counter");
}

}  // namespace saltus::internal
