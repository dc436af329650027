#ifndef SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_
#define SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "optimizers/src/input_check.h"
#include "optimizers/src/rule.h"
#include "proto/src/settings.h"
#include "saltus/optimizer.h"

namespace saltus::internal {

// What every rule shares: the state and values for each name, and the checks before a step.
class OptimizerCore {
 public:
  // `settings` is complete.
  explicit OptimizerCore(Settings settings);

  void Step(std::span<const TensorUpdate> tensors);

  // The memory that the state of such a tensor takes.
  double StateBytes(std::string_view name, double size) const;

 private:
  using States = std::map<std::string, TensorState, std::less<>>;

  // The state for a name. That of a new name goes into `fresh`, until the step is accepted.
  TensorState& StateFor(std::string_view name, std::size_t size, States& fresh);
  void RequireDistinctNames();

  Settings settings_;
  int threads_;
  std::unique_ptr<Rule> rule_;
  States states_;
  // Scratch, with room for every known name.
  std::vector<TensorStep> steps_;
  InputCheck check_;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_
