#ifndef SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_
#define SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_

#include <span>
#include <vector>

#include "optimizers/src/input_check.h"
#include "optimizers/src/tensor_table.h"
#include "saltus/optimizer.h"

namespace saltus::internal {

// The inside of an Optimizer, which the engine drives too: checks a call, prepares its gradients,
// and hands them to the rule.
class OptimizerCore {
 public:
  // `settings` is complete.
  explicit OptimizerCore(Settings settings);

  // As in Optimizer. The config may also mention the tensors in `names`, which are never stepped.
  void Declare(std::span<const TensorWeights> tensors, std::vector<std::string_view> names = {});
  void Step(std::span<const TensorUpdate> tensors);
  void Accumulate(std::span<const TensorGradient> gradients, double weight);
  void StepAccumulated(std::span<const TensorWeights> tensors);
  void DiscardAccumulated();
  void Configure(Settings settings);

  // Step refuses a gradient beyond this.
  float largest_gradient() const { return LargestGradient(1 / config().loss_scale()); }
  TensorTable& table() { return table_; }
  const TensorTable& table() const { return table_; }

 private:
  const pb::OptimizerConfig& config() const { return table_.settings().message.optimizer(); }

  // A call lists its tensors in steps_, checks them, and only then admits those that are new.
  void Begin();
  TensorStep& Add(std::string_view name, std::size_t size);
  void RequireDistinctNames();
  void Admit();
  void CheckAndStep();

  TensorTable table_;
  int threads_;
  TensorTable::States fresh_;
  std::vector<TensorStep> steps_;
  InputCheck check_;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_OPTIMIZER_CORE_H_
