#ifndef SALTUS_OPTIMIZERS_SRC_RULE_H_
#define SALTUS_OPTIMIZERS_SRC_RULE_H_

#include <memory>
#include <vector>

#include "optimizers/src/passes.h"
#include "optimizers/src/tensor_state.h"
#include "proto/src/settings.h"

namespace saltus::internal {

// The arithmetic of one optimizer. Checks, values per name and state belong to OptimizerCore.
class Rule {
 public:
  virtual ~Rule() = default;

  // The state that a tensor with these values needs. A slot's index has a fixed meaning.
  virtual std::vector<Slot> Slots(const pb::OptimizerConfig& values) const = 0;

  // Called before a step with a new tensor, so that Apply need not allocate.
  virtual void Reserve(std::size_t /*size*/) {}

  virtual void Apply(Passes& passes) = 0;
};

// A rule that is one element-wise pass.
using SlotsFunction = std::vector<Slot> (*)(const pb::OptimizerConfig& values);
using KernelFunction = void (*)(const TensorStep& tensor, std::size_t begin, std::size_t end);
std::unique_ptr<Rule> MakeOnePassRule(SlotsFunction slots, KernelFunction kernel);

// The rule that complete settings name.
std::unique_ptr<Rule> MakeRule(const Settings& settings);

// One for each file in rules/.
std::unique_ptr<Rule> MakeAdadelta();
std::unique_ptr<Rule> MakeAdagrad();
std::unique_ptr<Rule> MakeAdam();
std::unique_ptr<Rule> MakeAdamax();
std::unique_ptr<Rule> MakeClipUp();
std::unique_ptr<Rule> MakeLamb();
std::unique_ptr<Rule> MakeRmsprop();
std::unique_ptr<Rule> MakeSgd();
std::unique_ptr<Rule> MakeCustom(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_RULE_H_
