#ifndef SALTUS_TASKS_SRC_TABLE_LOSSES_H_
#define SALTUS_TASKS_SRC_TABLE_LOSSES_H_

#include "tasks/src/table/rows.h"

namespace saltus::internal {

// Each sums over a block's rows, to the same bits on every SIMD target with FMA. `outputs` has a
// row of block.stride floats for each output. An output that is not finite gives a sum that is not.

// The rows whose first largest output is their class.
double CountCorrect(const Rows::Block& block, const float* outputs, std::size_t classes);

// With `to_gradient`, these two replace the outputs by the loss's derivatives.
// The cross-entropy of the outputs' softmax.
double SumLogLoss(const Rows::Block& block, float* outputs, std::size_t classes, bool to_gradient);
double SumSquaredError(const Rows::Block& block, float* outputs, bool to_gradient);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_LOSSES_H_
