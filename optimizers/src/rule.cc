#include "optimizers/src/rule.h"

#include <stdexcept>

namespace saltus::internal {
namespace {

class OnePassRule final : public Rule {
 public:
  OnePassRule(SlotsFunction slots, KernelFunction kernel) : slots_(slots), kernel_(kernel) {}

  std::vector<Slot> Slots(const pb::OptimizerConfig& values) const override {
    return slots_(values);
  }
  void Apply(Passes& passes) override { passes.ForEachRange(kernel_); }

 private:
  SlotsFunction slots_;
  KernelFunction kernel_;
};

}  // namespace

std::unique_ptr<Rule> MakeOnePassRule(SlotsFunction slots, KernelFunction kernel) {
  return std::make_unique<OnePassRule>(slots, kernel);
}

std::unique_ptr<Rule> MakeRule(const Settings& settings) {
  switch (settings.message.optimizer().rule_case()) {
    case pb::OptimizerConfig::kAdadelta:
      return MakeAdadelta();
    case pb::OptimizerConfig::kAdagrad:
      return MakeAdagrad();
    case pb::OptimizerConfig::kAdam:
      return MakeAdam();
    case pb::OptimizerConfig::kAdamax:
      return MakeAdamax();
    case pb::OptimizerConfig::kClipUp:
      return MakeClipUp();
    case pb::OptimizerConfig::kLamb:
      return MakeLamb();
    case pb::OptimizerConfig::kRmsprop:
      return MakeRmsprop();
    case pb::OptimizerConfig::kSgd:
      return MakeSgd();
    case pb::OptimizerConfig::kCustom:
      return MakeCustom(settings);
    case pb::OptimizerConfig::RULE_NOT_SET:
      break;
  }
  throw std::logic_error("an optimizer was made from an incomplete config");
}

}  // namespace saltus::internal
