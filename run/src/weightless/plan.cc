#include "run/src/weightless/plan.h"

#include <algorithm>
#include <utility>

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "core/src/noise/noise.h"
#include "core/src/strategies/perturbation.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/schedule.h"
#include "proto/src/schema.h"

namespace saltus {
namespace internal {
namespace {

std::map<std::string, double> RuleSettings(const pb::OptimizerConfig& values) {
  const Message& block = ChildOf(values, *Chosen(values, "rule"));
  const auto& reflection = *block.GetReflection();
  std::map<std::string, double> settings;
  for (const Field* field : SetFields(block)) {
    // It may change from step to step.
    if (SpecOf(*field).resumable()) continue;
    settings.emplace(field->name(), field->cpp_type() == Field::CPPTYPE_BOOL
                                        ? static_cast<double>(reflection.GetBool(block, field))
                                        : reflection.GetDouble(block, field));
  }
  return settings;
}

TensorPlan PlanOf(const Settings& settings, const std::string& name,
                  const LowRankNoise::Piece& piece, std::size_t rank) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  const pb::OptimizerConfig values = ValuesForTensor(settings, name);
  const int group = ClipGroupOf(optimizer, name);
  if (values.decay_toward() == pb::OptimizerConfig::START &&
      values.decay_mode() != pb::OptimizerConfig::L2 &&
      values.learning_rate() * values.weight_decay() > 1) {
    settings.Reject("optimizer.weight_decay", fmt::format("{}", values.weight_decay()),
                    fmt::format("would pull {} past its start in each step; it may be at most 1 "
                                "over the learning rate, which is {}",
                                name, values.learning_rate()));
  }
  return {.rows = piece.matrix ? piece.rows : 0,
          .columns = piece.columns,
          .rank = piece.matrix ? rank : 1,
          .pair_size = piece.pair_size(),
          .b_offset = piece.B(0) - piece.start,
          .frozen = values.frozen(),
          .rule_settings = RuleSettings(values),
          .weight_decay = values.weight_decay(),
          .decay_in_gradient = values.decay_mode() == pb::OptimizerConfig::L2,
          .decay_toward_start = values.decay_toward() == pb::OptimizerConfig::START,
          .clip_group = group,
          .clip_norm = group < 0 ? 0 : optimizer.clip(group).max_norm()};
}

void RequireGeneration(std::int64_t generation) {
  if (generation < 0 || generation >= std::int64_t{1} << 56)
    Refuse("there is no generation {}", generation);
}

}  // namespace

PlanState::PlanState(Settings complete, Layout shapes)
    : settings(std::move(complete)),
      layout(std::move(shapes)),
      sampling(SamplingOf(config())),
      noise(layout, sampling.low_rank),
      rule(RuleName(config().optimizer())) {
  ApplySimdCap();
  std::vector<std::string_view> names;
  for (const Layout::Tensor& tensor : layout.tensors()) {
    tensors.push_back(PlanOf(settings, tensor.name, noise.pieces()[names.size()], noise.rank()));
    names.emplace_back(tensor.name);
  }
  RequireEveryPatternUsed(settings, names);
  settings.RejectIf(std::ranges::all_of(tensors, &TensorPlan::frozen), "optimizer",
                    "freezes every tensor, so there is nothing to search");
}

double PlanState::SigmaAt(std::int64_t generation) const {
  return sampling.sigma * ScheduleFactor(sampling.schedule, generation + 1);
}

}  // namespace internal

Config WeightlessPlan::config() const { return state_->settings.ToConfig(); }
const Layout& WeightlessPlan::layout() const { return state_->layout; }
const std::vector<TensorPlan>& WeightlessPlan::tensors() const { return state_->tensors; }
const std::string& WeightlessPlan::rule() const { return state_->rule; }
std::int64_t WeightlessPlan::population() const { return state_->config().population(); }
bool WeightlessPlan::mirrored() const { return state_->sampling.mirrored; }

double WeightlessPlan::Sigma(std::int64_t generation) const {
  internal::RequireGeneration(generation);
  return state_->SigmaAt(generation);
}

std::uint64_t WeightlessPlan::Seed(std::int64_t generation) const {
  internal::RequireGeneration(generation);
  return internal::Stream{state_->config().seed(), internal::Purpose::kEvaluationSeed,
                          static_cast<std::uint64_t>(generation)}
      .Bits(0);
}

void WeightlessPlan::Draw(std::int64_t generation, std::size_t tensor, std::int64_t first_draw,
                          View<float> factors) const {
  using internal::Refuse;
  internal::RequireGeneration(generation);
  if (tensor >= tensors().size())
    Refuse("there is no tensor {}: the layout has {}", tensor, tensors().size());
  const std::size_t size = tensors()[tensor].rank * tensors()[tensor].pair_size;
  if (factors.size() % size != 0)
    Refuse("a draw of tensor {} has {} values, but the buffer has {}", tensor, size,
           factors.size());
  const std::size_t count = factors.size() / size;
  if (first_draw < 0 || first_draw > state_->draws() - static_cast<std::int64_t>(count))
    Refuse("there are no {} draws from draw {}: a generation has {}", count, first_draw,
           state_->draws());
  const auto draw = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      internal::DrawNoise(
          {state_->config().seed(), PurposeOf(state_->sampling),
           static_cast<std::uint64_t>(generation), static_cast<std::uint32_t>(first_draw + i)},
          state_->noise.pieces()[tensor].start, factors.subspan(i * size, size));
    }
  };
  // The caller's own threads may still be spinning, so a second one pays only for a large job.
  constexpr std::size_t kValuesWorthAThread = 1 << 19;
  if (factors.size() < 2 * kValuesWorthAThread) return draw(0, count);
  internal::ParallelShares(
      internal::ThreadsWorthWaking(internal::ThreadBudget(state_->config().threads()),
                                   static_cast<double>(factors.size()), kValuesWorthAThread),
      count, 1, draw);
}

}  // namespace saltus
