#ifndef SALTUS_TASKS_SRC_TABLE_SCORER_H_
#define SALTUS_TASKS_SRC_TABLE_SCORER_H_

#include <span>
#include <vector>

#include "core/src/noise/low_rank.h"
#include "tasks/src/table/table_model.h"

namespace saltus::internal {

// One thread's passes of a table's model over rows.
class Scorer {
 public:
  using Metric = pb::DatasetConfig::Metric;

  Scorer(const TableModel& model, Metric metric);
  static double Bytes(const Network& network);

  // The last layer's outputs, in rows of block.stride floats. They last until the next call.
  float* Forward(std::span<const float> weights, const Rows::Block& block);

  // With low-rank noise: the product of the first layer, which all members share for this block,
  // and then SumOver for one member's factors.
  void ShareFirstLayer(std::span<const float> mean, const Rows::Block& block);
  double SumOver(const LowRankNoise& noise, std::span<const float> mean, const float* factors,
                 const Rows::Block& block);

  // The metric, summed over the block's rows and in the table's units.
  double SumOver(std::span<const float> weights, const Rows::Block& block);
  // Its mean over all rows.
  double Score(std::span<const float> weights, const Rows& rows);

  // Score, and the gradient of the loss summed over the rows: log loss for classes, and for a
  // number the squared error in standard deviations.
  double Differentiate(std::span<const float> weights, const Rows& rows,
                       std::span<double> gradient);

 private:
  double Measure(const Rows::Block& block, float* outputs, bool to_gradient) const;
  void Backward(std::span<const float> weights, const Rows::Block& block,
                std::span<double> gradient);
  void AddLayerGradient(const Network::Layer& layer, const float* inputs, const float* deltas,
                        const Rows::Block& block, std::span<double> gradient);

  const TableModel& model_;
  Metric metric_;
  std::vector<AlignedArray<float>> outputs_;  // Of each layer, and then their derivatives.
  // Only for low-rank noise.
  AlignedArray<float> shared_;
  AlignedArray<float> along_;
  // Only for gradients.
  AlignedArray<float> spare_;
  AlignedArray<float> transposed_;
  AlignedArray<float> layer_gradient_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_SCORER_H_
