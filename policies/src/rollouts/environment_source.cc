#include "policies/src/rollouts/environment_source.h"

#include <utility>
#include <vector>

#include "base/src/errors.h"
#include "policies/src/networks/spaces.h"
#include "saltus/report.h"

namespace saltus::internal {
namespace {

class BatchSimulator final : public Simulator {
 public:
  explicit BatchSimulator(std::unique_ptr<BatchEnvironment> environment)
      : environment_(std::move(environment)) {}

  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override {
    environment_->Reset(seeds, mode, batch);
  }
  void Step(const Batch& batch) override { environment_->Step(batch); }
  Outputs OutputsOf(std::size_t slot) const override { return environment_->EpisodeOutputs(slot); }

 private:
  std::unique_ptr<BatchEnvironment> environment_;
};

class LockstepSimulator final : public Simulator {
 public:
  explicit LockstepSimulator(EnvironmentSource& source) : source_(source) {}

  void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) override {
    if (slots_.size() < batch.size) slots_.resize(batch.size);
    for (Slot& slot : slots_) slot.error = nullptr;
    ForEachRunning(batch, [&](Slot& slot, std::size_t index) {
      if (!slot.environment) slot.environment = source_.MakePlain();
      slot.action.resize(source_.spec().actions.size());
      slot.observation.assign(source_.spec().observations, 0);
      slot.environment->Reset(seeds[index], mode, slot.observation);
    });
  }

  void Step(const Batch& batch) override {
    ForEachRunning(batch, [&](Slot& slot, std::size_t index) {
      for (std::size_t i = 0; i < slot.action.size(); ++i) slot.action[i] = batch.action(i)[index];
      const StepResult result = slot.environment->Step(slot.action, slot.observation);
      batch.rewards[index] = result.failed ? kNoValue : result.reward;
      batch.done[index] = static_cast<std::int32_t>(result.terminated || result.truncated);
    });
  }

  Outputs OutputsOf(std::size_t slot) const override {
    return slots_[slot].environment->EpisodeOutputs();
  }
  std::exception_ptr ErrorOf(std::size_t slot) const override { return slots_[slot].error; }

 private:
  struct Slot {
    std::unique_ptr<Environment> environment;
    std::vector<float> action;
    std::vector<float> observation;
    std::exception_ptr error;
  };

  template <class Advance>
  void ForEachRunning(const Batch& batch, Advance advance) {
    for (std::size_t index = 0; index < batch.size; ++index) {
      if (batch.running[index] == 0) continue;
      Slot& slot = slots_[index];
      try {
        advance(slot, index);
      } catch (...) {
        slot.error = std::current_exception();
        batch.rewards[index] = kNoValue;
      }
      for (std::size_t i = 0; i < slot.observation.size(); ++i)
        batch.observation(i)[index] = slot.observation[i];
    }
  }

  EnvironmentSource& source_;
  std::vector<Slot> slots_;
};

template <class Factory>
auto Call(const Factory& factory) {
  if (!factory) Refuse("the environment factory is an empty function");
  auto environment = factory();
  if (!environment) Refuse("the environment factory returned null");
  return environment;
}

}  // namespace

template <class Kind>
void EnvironmentSource::ReadSpec(Maker<Kind>& maker) {
  maker.first = Call(maker.factory);
  spec_ = maker.first->Spec();
  RequireValid(spec_);
}

template <class Kind>
std::unique_ptr<Kind> EnvironmentSource::Make(Maker<Kind>& maker) {
  const std::lock_guard lock(mutex_);
  if (maker.first) return std::move(maker.first);
  std::unique_ptr<Kind> environment = Call(maker.factory);
  if (environment->Spec() != spec_)
    Refuse("the factory made two environments whose Spec() differs");
  return environment;
}

EnvironmentSource::EnvironmentSource(EnvironmentFactory factory)
    : plain_{std::move(factory), nullptr} {
  ReadSpec(plain_);
}

EnvironmentSource::EnvironmentSource(BatchEnvironmentFactory factory)
    : batch_{std::move(factory), nullptr} {
  ReadSpec(batch_);
}

std::unique_ptr<Environment> EnvironmentSource::MakePlain() { return Make(plain_); }

std::unique_ptr<Simulator> EnvironmentSource::MakeSimulator() {
  if (batch_.factory) return std::make_unique<BatchSimulator>(Make(batch_));
  return std::make_unique<LockstepSimulator>(*this);
}

}  // namespace saltus::internal
