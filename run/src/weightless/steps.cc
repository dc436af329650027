#include "run/src/weightless/steps.h"

#include <algorithm>
#include <cmath>

#include "core/src/space/space.h"
#include "core/src/strategies/shaping.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/schedule.h"
#include "proto/src/validate.h"

namespace saltus::internal {

Steps::Steps(const PlanState& plan) : plan_(plan) {
  epochs_.emplace(0, EpochOf(plan.config().optimizer()));
}

Steps::Epoch Steps::EpochOf(const pb::OptimizerConfig& optimizer) const {
  Settings settings;
  *settings.message.mutable_optimizer() = optimizer;
  ValidateFields(settings);
  Epoch epoch{optimizer, {}};
  for (const Layout::Tensor& tensor : plan_.layout.tensors()) {
    const pb::OptimizerConfig values = ValuesForTensor(settings, tensor.name);
    epoch.rates.push_back(
        {values.learning_rate(), values.schedule(), values.clip_up().max_speed()});
  }
  return epoch;
}

bool Steps::Moves(std::span<const double> merits) {
  return std::ranges::any_of(merits, [](double merit) { return !std::isnan(merit); });
}

std::optional<WeightStep> Steps::Make(std::int64_t generation, std::int64_t count,
                                      std::span<const double> merits) const {
  // Its square, which several rules need, is still a float.
  constexpr double kLargestCoefficient = 1e15;
  std::vector<double> shaped(merits.size());
  Shape(plan_.sampling.shaping, merits, shaped);
  const double scale = -1 / (static_cast<double>(merits.size()) * plan_.SigmaAt(generation) *
                             plan_.config().optimizer().loss_scale());
  WeightStep step{
      .generation = generation,
      .count = count,
      .largest_weight = std::min<double>(kLargestWeight, plan_.sampling.sigma * 0x1p25)};
  for (std::size_t member = 0; member < shaped.size(); member += plan_.members_per_draw()) {
    const double coefficient =
        scale * (shaped[member] - (plan_.sampling.mirrored ? shaped[member + 1] : 0));
    if (!(std::abs(coefficient) <= kLargestCoefficient)) return std::nullopt;
    step.coefficients.push_back(static_cast<float>(coefficient));
  }
  for (const Rate& rate : std::prev(epochs_.upper_bound(generation))->second.rates) {
    step.learning_rates.push_back(rate.unscheduled * ScheduleFactor(rate.schedule, count));
    if (plan_.config().optimizer().has_clip_up()) step.max_speeds.push_back(rate.max_speed);
  }
  return step;
}

void Steps::Describe(pb::WeightlessRecord& record) const {
  for (const auto& [first, epoch] : epochs_) {
    pb::WeightlessRecord::Epoch& stored = *record.add_epoch();
    stored.set_first_generation(first);
    stored.set_optimizer(epoch.optimizer.SerializeAsString());
  }
}

void Steps::Load(const pb::WeightlessRecord& record, std::int64_t generation,
                 const CheckpointReader& checkpoint) {
  epochs_.clear();
  for (const pb::WeightlessRecord::Epoch& stored : record.epoch()) {
    pb::OptimizerConfig optimizer;
    checkpoint.Require(optimizer.ParseFromString(stored.optimizer()) &&
                           stored.first_generation() >= 0 &&
                           stored.first_generation() <= generation,
                       "an earlier optimizer");
    epochs_.emplace(stored.first_generation(), EpochOf(optimizer));
  }
  checkpoint.Require(epochs_.contains(0), "the first optimizer");
  const pb::OptimizerConfig& now = plan_.config().optimizer();
  if (epochs_.rbegin()->second.optimizer.SerializeAsString() != now.SerializeAsString())
    epochs_.insert_or_assign(generation, EpochOf(now));
}

}  // namespace saltus::internal
