#include "optimizers/src/tensor_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "optimizers/src/scaling.h"
#include "proto/src/optimizer_values.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kOptimizerSection = "optimizer";

AlignedArray<std::byte> Allocate(const Slot& slot, std::size_t size) {
  AlignedArray<std::byte> array(slot.used ? size * slot.value_bytes() : 0);
  if (slot.used && slot.start != 0)
    std::fill_n(reinterpret_cast<float*>(array.data()), size, slot.start);
  return array;
}

std::string FullRuleName(const pb::OptimizerConfig& optimizer) {
  return optimizer.has_custom() ? "custom " + Quoted(optimizer.custom().name())
                                : RuleName(optimizer);
}

}  // namespace

TensorTable::TensorTable(Settings settings)
    : settings_(std::move(settings)), rule_(MakeRule(settings_)) {}

double TensorTable::StateBytes(std::string_view name, std::size_t size) const {
  double bytes = 0;
  for (const Slot& slot : rule_->Slots(ValuesForTensor(settings_, name))) {
    if (slot.used) bytes += static_cast<double>(size) * static_cast<double>(slot.value_bytes());
  }
  return bytes;
}

TensorState TensorTable::MakeState(std::string_view name, std::size_t size) {
  RequireMemory(StateBytes(name, size), "the optimizer's state for parameter " + Quoted(name),
                "use a rule with less state");
  TensorState state;
  state.size = size;
  state.values = ValuesForTensor(settings_, name);
  state.clip_group = ClipGroupOf(settings_.message.optimizer(), name);
  for (const Slot& slot : rule_->Slots(state.values)) state.slots.push_back(Allocate(slot, size));

  return state;
}

TensorState& TensorTable::StateFor(std::string_view name, std::size_t size, States& fresh) {
  if (const auto known = states_.find(name); known != states_.end()) {
    if (known->second.size != size) {
      Refuse("parameter {} has size {}, but it had size {} when it was first given", Quoted(name),
             size, known->second.size);
    }
    return known->second;
  }
  return fresh.emplace(name, MakeState(name, size)).first->second;
}

void TensorTable::Configure(Settings settings) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  if (const std::string current = FullRuleName(settings_.message.optimizer());
      current != FullRuleName(optimizer)) {
    Refuse("cannot change the rule of a running optimizer from {} to {}; make a new optimizer",
           current, FullRuleName(optimizer));
  }
  std::unique_ptr<Rule> rule = MakeRule(settings);
  // All that can fail comes first: each tensor's values, and the slots that it now begins to use.
  std::vector<TensorState> changes;
  for (const auto& [name, state] : states_) {
    TensorState& change = changes.emplace_back();
    change.values = ValuesForTensor(settings, name);
    if (change.values.velocity_type() != state.values.velocity_type() && !state.slots.empty() &&
        !state.slots[0].empty()) {
      Refuse("cannot change velocity_type for parameter {}, which has a velocity already",
             Quoted(name));
    }
    for (const Slot& slot : rule->Slots(change.values)) {
      change.slots.push_back(
          Allocate(slot, state.slots[change.slots.size()].empty() ? state.size : 0));
    }
  }
  auto change = changes.begin();
  for (auto& [name, state] : states_) {
    const double rescaling = change->values.velocity_scale() / state.values.velocity_scale();
    state.values.Swap(&change->values);
    state.clip_group = ClipGroupOf(optimizer, name);
    for (std::size_t i = 0; i < state.slots.size(); ++i) {
      if (state.slots[i].empty()) state.slots[i] = std::move(change->slots[i]);
    }
    if (rescaling != 1 && VelocitySlot(state.values).half && !state.slots[0].empty())
      RescaleVelocity(state, rescaling);
    ++change;
  }
  rule_ = std::move(rule);
  settings_ = std::move(settings);
}

void TensorTable::Forget() {
  for (auto& [name, state] : states_) state = MakeState(name, state.size);
}

void TensorTable::Save(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kOptimizerSection);
  pb::Record record;
  record.mutable_optimizer()->set_tensors(states_.size());
  checkpoint.Write(record);
  for (const auto& [name, state] : states_) {
    record.Clear();
    pb::TensorRecord& tensor = *record.mutable_tensor();
    tensor.set_name(name);
    tensor.set_size(state.size);
    tensor.set_steps(state.steps);
    for (const auto& slot : state.slots) tensor.add_slot_bytes(slot.size());
    if (state.accumulated_weight) tensor.set_accumulated_weight(*state.accumulated_weight);
    checkpoint.Write(record);
    for (const auto& slot : state.slots) checkpoint.WriteArray(slot.span());
    if (state.accumulated_weight) checkpoint.WriteArray(state.accumulator.span());
  }
}

void TensorTable::Load(CheckpointReader& checkpoint) {
  checkpoint.EnterSection(kOptimizerSection);
  const bool declared = !states_.empty();
  const std::uint64_t count = checkpoint.Read(pb::Record::kOptimizer).optimizer().tensors();
  checkpoint.Require(!declared || count == states_.size(), "the number of tensors");
  std::set<std::string> names;
  while (names.size() < count) {
    const pb::TensorRecord tensor = checkpoint.Read(pb::Record::kTensor).tensor();
    checkpoint.Require(tensor.size() <= kMostValues && IsCount(tensor.steps()) &&
                           names.insert(tensor.name()).second,
                       "a tensor's description");
    if (!declared) {
      checkpoint.RequireRoomFor(StateBytes(tensor.name(), tensor.size()));
      states_.emplace(tensor.name(), MakeState(tensor.name(), tensor.size()));
    }
    const auto found = states_.find(tensor.name());
    checkpoint.Require(found != states_.end() && found->second.size == tensor.size(),
                       "a tensor's name or size");
    TensorState& state = found->second;
    state.steps = tensor.steps();
    const std::vector<Slot> slots = rule_->Slots(state.values);
    checkpoint.Require(tensor.slot_bytes_size() == std::ssize(slots),
                       "the number of state arrays for the rule");
    for (std::size_t i = 0; i < slots.size(); ++i) {
      // A slot that is no longer needed was kept, and saved.
      const std::uint64_t bytes = tensor.slot_bytes(static_cast<int>(i));
      checkpoint.Require(
          bytes == state.size * slots[i].value_bytes() || (bytes == 0 && !slots[i].used),
          "the size of a state array");
      checkpoint.ReadInto(state.slots[i], bytes);
    }
    if (tensor.has_accumulated_weight()) {
      checkpoint.Require(!declared && tensor.accumulated_weight() >= 0, "an accumulated weight");
      state.accumulated_weight = tensor.accumulated_weight();
      checkpoint.ReadInto(state.accumulator, state.size);
    }
  }
}

}  // namespace saltus::internal
