#include "optimizers/src/optimizer_core.h"

#include <algorithm>
#include <utility>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "optimizers/src/scaling.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/schedule.h"

namespace saltus::internal {

OptimizerCore::OptimizerCore(Settings settings)
    : table_(std::move(settings)), threads_(ThreadBudget(table_.settings().message.threads())) {
  ApplySimdCap();
}

void OptimizerCore::Configure(Settings settings) {
  table_.Configure(std::move(settings));
  threads_ = ThreadBudget(table_.settings().message.threads());
}

void OptimizerCore::Begin() {
  fresh_.clear();
  steps_.clear();
}

TensorStep& OptimizerCore::Add(std::string_view name, std::size_t size) {
  TensorState& state = table_.StateFor(name, size, fresh_);
  state.chunk_sums.resize(DivideUp(size, kChunk));
  table_.rule().Reserve(size);
  return steps_.emplace_back(TensorStep{.name = name, .state = &state, .size = size});
}

// The order of names is also that of joint sums, so a caller's order changes nothing.
void OptimizerCore::RequireDistinctNames() {
  if (!std::ranges::is_sorted(steps_, {}, &TensorStep::name))
    std::ranges::sort(steps_, {}, &TensorStep::name);
  const auto twice = std::adjacent_find(
      steps_.begin(), steps_.end(),
      [](const TensorStep& a, const TensorStep& b) { return a.state == b.state; });
  if (twice != steps_.end()) Refuse("parameter {} is given twice in one call", Quoted(twice->name));
}

void OptimizerCore::Admit() {
  const std::size_t known = table_.states().size() + fresh_.size();
  if (steps_.capacity() < known) steps_.reserve(2 * known);
  check_.Reserve(steps_.capacity());
  table_.Admit(fresh_);
}

void OptimizerCore::Declare(std::span<const TensorWeights> tensors,
                            std::vector<std::string_view> names) {
  Begin();
  for (const TensorWeights& tensor : tensors)
    names.push_back(Add(tensor.name, tensor.weights.size()).name);
  RequireDistinctNames();
  RequireEveryPatternUsed(table_.settings(), names);
  Admit();
}

void OptimizerCore::Step(std::span<const TensorUpdate> tensors) {
  Begin();
  for (const TensorUpdate& tensor : tensors) {
    if (tensor.gradient.size() != tensor.weights.size()) {
      Refuse("parameter {} has {} weights, but its gradient has size {}", Quoted(tensor.name),
             tensor.weights.size(), tensor.gradient.size());
    }
    TensorStep& step = Add(tensor.name, tensor.weights.size());
    if (step.state->accumulated_weight) {
      Refuse(
          "parameter {} has accumulated gradients; call StepAccumulated or DiscardAccumulated "
          "first",
          Quoted(tensor.name));
    }
    step.weights = tensor.weights.data();
    step.gradient = tensor.gradient.data();
    step.gradient_scale = 1 / config().loss_scale();
  }
  CheckAndStep();
}

void OptimizerCore::Accumulate(std::span<const TensorGradient> gradients, double weight) {
  constexpr double kLargestWeight = 1e15;  // Times the largest gradient, it is still a float.
  if (!(weight == 0 || (weight >= 1 / kLargestWeight && weight <= kLargestWeight))) {
    Refuse("a gradient's weight = {}: must be 0, or between 1e-15 and 1e15", weight);
  }
  Begin();
  for (const TensorGradient& tensor : gradients) {
    TensorStep& step = Add(tensor.name, tensor.gradient.size());
    step.gradient = tensor.gradient.data();
    step.gradient_scale = 1 / config().loss_scale();
  }
  RequireDistinctNames();
  InputCheck::RequireUsableGradients(Passes(steps_, threads_));
  for (const TensorStep& step : steps_) {
    if (step.state->accumulator.empty()) step.state->accumulator = AlignedArray<float>(step.size);
  }
  Admit();
  AddToAccumulators(Passes(steps_, threads_), weight);
}

void OptimizerCore::StepAccumulated(std::span<const TensorWeights> tensors) {
  Begin();
  for (const TensorWeights& tensor : tensors) {
    TensorStep& step = Add(tensor.name, tensor.weights.size());
    const std::optional<double> weight = step.state->accumulated_weight;
    const bool mean = step.values().reduction() == pb::OptimizerConfig::MEAN;
    if (!weight || (mean && *weight == 0))
      Refuse("parameter {} has no accumulated gradient with a weight above 0", Quoted(tensor.name));
    step.weights = tensor.weights.data();
    step.gradient = step.state->accumulator.data();
    step.gradient_scale = mean ? 1 / *weight : 1;
  }
  CheckAndStep();
}

void OptimizerCore::DiscardAccumulated() {
  for (auto& entry : table_.states()) entry.second.accumulated_weight.reset();
}

void OptimizerCore::CheckAndStep() {
  RequireDistinctNames();
  check_.RequireNoOverlap(steps_);
  InputCheck::RequireUsableGradients(Passes(steps_, threads_));
  Admit();

  for (TensorStep& step : steps_) step.state->accumulated_weight.reset();
  std::erase_if(steps_, [](const TensorStep& step) { return step.values().frozen(); });
  for (TensorStep& step : steps_) {
    step.learning_rate = step.values().learning_rate() *
                         ScheduleFactor(step.values().schedule(), ++step.state->steps);
  }
  Passes passes(steps_, threads_);
  ClipGradients(passes, config());
  table_.rule().Apply(passes);
}

}  // namespace saltus::internal
