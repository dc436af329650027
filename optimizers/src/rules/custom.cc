// A user's rule, between two passes: one prepares h, and one steps along what the rule made of it.

#include <algorithm>

#include "optimizers/src/registry.h"
#include "optimizers/src/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimizers/src/rules/custom.cc"
#include <hwy/foreach_target.h>

#include "optimizers/src/rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

void PrepareKernel(const TensorStep& tensor, std::size_t begin, std::size_t end, float* direction) {
  const Terms terms(tensor);
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    at.Store(terms.Gradient(terms.Weights(at), at), direction);
  });
}

void FollowKernel(const TensorStep& tensor, std::size_t begin, std::size_t end,
                  const float* direction) {
  Descend(tensor, begin, end, [=](Floats /*h*/, Cursor at) HWY_ATTR { return at.Load(direction); });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

HWY_EXPORT(PrepareKernel);
HWY_EXPORT(FollowKernel);

class Custom final : public Rule {
 public:
  explicit Custom(CustomRule rule)
      : rule_(std::move(rule)), state_(rule_.state_arrays), settings_(rule_.settings) {}

  std::vector<Slot> Slots(const pb::OptimizerConfig& /*values*/) const override {
    return std::vector<Slot>(state_.size());
  }

  void Reserve(std::size_t size) override {
    if (size > direction_.size()) direction_ = AlignedArray<float>(size);
  }

  void Apply(Passes& passes) override {
    for (TensorStep& tensor : passes.tensors()) {
      const Passes alone({&tensor, 1}, passes.threads());
      alone.ForEachRange([&](const TensorStep& step, std::size_t begin, std::size_t end) {
        HWY_DYNAMIC_DISPATCH(PrepareKernel)(step, begin, end, direction_.data());
      });
      Describe(tensor);
      rule_.compute_direction({tensor.name,
                               tensor.state->steps,
                               {tensor.weights, tensor.size},
                               direction_.span().first(tensor.size),
                               state_,
                               settings_});
      alone.ForEachRange([&](const TensorStep& step, std::size_t begin, std::size_t end) {
        HWY_DYNAMIC_DISPATCH(FollowKernel)(step, begin, end, direction_.data());
      });
    }
  }

 private:
  // Points state_ and settings_ at one tensor.
  void Describe(const TensorStep& tensor) {
    for (std::size_t i = 0; i < state_.size(); ++i) state_[i] = {tensor.slot(i), tensor.size};
    for (std::size_t i = 0; i < settings_.size(); ++i) {
      settings_[i].value = rule_.settings[i].value;
      // Entries come after the block's own settings, so the last word is theirs.
      for (const pb::SettingConfig& given : tensor.values().custom().setting()) {
        if (given.name() == settings_[i].name) settings_[i].value = given.value();
      }
    }
  }

  CustomRule rule_;
  std::vector<std::span<float>> state_;
  std::vector<RuleSetting> settings_;
  AlignedArray<float> direction_;
};

}  // namespace

std::unique_ptr<Rule> MakeCustom(const Settings& settings) {
  return std::make_unique<Custom>(RegisteredRule(settings));
}

}  // namespace saltus::internal
#endif
