#include "optimizers/src/optimizer_core.h"

#include <algorithm>
#include <utility>

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "proto/src/optimizer_values.h"

namespace saltus::internal {

OptimizerCore::OptimizerCore(Settings settings)
    : settings_(std::move(settings)),
      threads_(ThreadBudget(settings_.message.threads())),
      rule_(MakeRule(settings_.message.optimizer())) {
  ApplySimdCap();
}

double OptimizerCore::StateBytes(std::string_view name, double size) const {
  double bytes = 0;
  for (const Slot& slot : rule_->Slots(ValuesForTensor(settings_, name))) {
    if (slot.used) bytes += size * sizeof(float);
  }
  return bytes;
}

TensorState& OptimizerCore::StateFor(std::string_view name, std::size_t size, States& fresh) {
  if (const auto known = states_.find(name); known != states_.end()) {
    if (known->second.size != size) {
      Refuse("parameter {} has size {}, but it had size {} when it was first given", Quoted(name),
             size, known->second.size);
    }
    return known->second;
  }
  TensorState& state = fresh[std::string(name)];
  state = {.size = size, .values = ValuesForTensor(settings_, name), .slots = {}};
  for (const Slot& slot : rule_->Slots(state.values)) {
    state.slots.emplace_back(slot.used ? size * sizeof(float) : 0);
  }
  return state;
}

void OptimizerCore::RequireDistinctNames() {
  std::sort(steps_.begin(), steps_.end(),
            [](const TensorStep& a, const TensorStep& b) { return a.name < b.name; });
  const auto twice = std::adjacent_find(
      steps_.begin(), steps_.end(),
      [](const TensorStep& a, const TensorStep& b) { return a.state == b.state; });
  if (twice != steps_.end()) Refuse("parameter {} is given twice in one step", Quoted(twice->name));
}

void OptimizerCore::Step(std::span<const TensorUpdate> tensors) {
  States fresh;
  steps_.clear();
  for (const TensorUpdate& tensor : tensors) {
    const std::size_t size = tensor.weights.size();
    if (tensor.gradient.size() != size) {
      Refuse("parameter {} has {} weights, but its gradient has size {}", Quoted(tensor.name), size,
             tensor.gradient.size());
    }
    TensorState& state = StateFor(tensor.name, size, fresh);
    steps_.push_back({tensor.name, &state, tensor.weights.data(), tensor.gradient.data(), size,
                      state.values.learning_rate()});
  }
  RequireDistinctNames();
  check_.RequireNoOverlap(steps_);
  InputCheck::RequireUsableGradients(Passes(steps_, threads_));

  if (!fresh.empty()) {
    steps_.reserve(states_.size() + fresh.size());
    check_.Reserve(states_.size() + fresh.size());
    states_.merge(fresh);  // Moves the nodes, so the pointers to them hold.
  }
  std::erase_if(steps_, [](const TensorStep& step) { return step.values().learning_rate() == 0; });
  for (const TensorStep& step : steps_) ++step.state->steps;
  Passes passes(steps_, threads_);
  rule_->Apply(passes);
}

}  // namespace saltus::internal
