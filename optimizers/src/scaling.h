#ifndef SALTUS_OPTIMIZERS_SRC_SCALING_H_
#define SALTUS_OPTIMIZERS_SRC_SCALING_H_

#include <cstddef>

#include "optimizers/src/passes.h"

// Passes that scale gradients or state, whatever the rule.
namespace saltus::internal {

// Adds each gradient, times its scale and `weight`, to its tensor's accumulator.
void AddToAccumulators(const Passes& passes, double weight);

// Lowers each tensor's gradient_scale as far as the joint norm of its clip group demands.
void ClipGradients(const Passes& passes, const pb::OptimizerConfig& optimizer);

// Multiplies the stored numbers of a half-precision velocity by `factor`.
void RescaleVelocity(TensorState& state, double factor);

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_SCALING_H_
