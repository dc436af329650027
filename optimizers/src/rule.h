#ifndef SALTUS_OPTIMIZERS_SRC_RULE_H_
#define SALTUS_OPTIMIZERS_SRC_RULE_H_

#include <memory>
#include <vector>

#include "optimizers/src/passes.h"
#include "optimizers/src/tensor_state.h"

namespace saltus::internal {

// The arithmetic of one optimizer. Checks, values per name and state belong to OptimizerCore.
class Rule {
 public:
  virtual ~Rule() = default;

  // The state that a tensor with these values needs. A slot's index has a fixed meaning.
  virtual std::vector<Slot> Slots(const pb::OptimizerConfig& values) const = 0;

  virtual void Apply(Passes& passes) = 0;
};

// The rule that a complete optimizer block names.
std::unique_ptr<Rule> MakeRule(const pb::OptimizerConfig& config);

// One for each file in rules/.
std::unique_ptr<Rule> MakeAdam();
std::unique_ptr<Rule> MakeSgd();

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_RULE_H_
