#include "tasks/src/table/scorer.h"

#include <algorithm>

#include "base/src/arithmetic.h"
#include "base/src/simd.h"
#include "core/src/products/product.h"
#include "tasks/src/table/losses.h"

namespace saltus::internal {
namespace {

// A layer's inputs, and a 1 for its bias.
std::size_t PaddedInputs(const Network::Layer& layer) {
  return RoundUp(layer.inputs + 1, kMaxLanes);
}

Product LayerProduct(const Network::Layer& layer, std::span<const float> weights,
                     const float* inputs, float* outputs, const Rows::Block& block) {
  return layer.ProductWith(weights, inputs, outputs, block.stride, RoundUp(block.size, kMaxLanes));
}

void Reserve(AlignedArray<float>& array, std::size_t size) {
  if (array.size() < size) array = AlignedArray<float>(size);
}

}  // namespace

Scorer::Scorer(const TableModel& model, Metric metric) : model_(model), metric_(metric) {
  ApplySimdCap();
  for (const Network::Layer& layer : model.network.layers())
    outputs_.emplace_back(layer.outputs * Rows::kBlockRows);
}

double Scorer::Bytes(const Network& network) {
  double floats = 0;
  for (const Network::Layer& layer : network.layers())
    floats += static_cast<double>(2 * (layer.outputs + PaddedInputs(layer)) * Rows::kBlockRows);
  return floats * sizeof(float);
}

float* Scorer::Forward(std::span<const float> weights, const Rows::Block& block) {
  const float* inputs = block.features;
  auto outputs = outputs_.begin();
  for (const Network::Layer& layer : model_.network.layers()) {
    Product product = LayerProduct(layer, weights, inputs, outputs->data(), block);
    product.start = Biases{&weights[layer.offset + layer.inputs * layer.outputs]};
    Multiply(product);
    inputs = (outputs++)->data();
  }
  return outputs_.back().data();
}

double Scorer::Measure(const Rows::Block& block, float* outputs, bool to_gradient) const {
  if (metric_ == pb::DatasetConfig::MSE)
    return SumSquaredError(block, outputs, to_gradient) * model_.target_scale * model_.target_scale;
  const std::size_t classes = model_.classes.size();
  if (metric_ == pb::DatasetConfig::LOG_LOSS)
    return SumLogLoss(block, outputs, classes, to_gradient);
  const double correct = CountCorrect(block, outputs, classes);
  if (to_gradient) SumLogLoss(block, outputs, classes, true);
  return correct;
}

double Scorer::SumOver(std::span<const float> weights, const Rows::Block& block) {
  return Measure(block, Forward(weights, block), false);
}

void Scorer::ShareFirstLayer(std::span<const float> mean, const Rows::Block& block) {
  Reserve(shared_, outputs_[0].size());
  Product product =
      LayerProduct(model_.network.layers()[0], mean, block.features, shared_.data(), block);
  product.activation = Activation::kNone;
  Multiply(product);
}

double Scorer::SumOver(const LowRankNoise& noise, std::span<const float> mean, const float* factors,
                       const Rows::Block& block) {
  Reserve(along_, noise.rank() * Rows::kBlockRows);
  const float* inputs = block.features;
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const LowRankNoise::Piece& matrix = noise.pieces()[2 * index];
    float* const outputs = outputs_[index].data();
    Product product = LayerProduct(model_.network.layers()[index], mean, inputs, outputs, block);
    Multiply({.left = factors + matrix.B(0),
              .left_row = matrix.pair_size(),
              .left_depth = 1,
              .right = inputs,
              .out = along_.data(),
              .stride = block.stride,
              .rows = noise.rank(),
              .depth = matrix.columns,
              .columns = product.columns});
    Multiply({.left = factors + matrix.A(0),
              .left_row = 1,
              .left_depth = matrix.pair_size(),
              .right = along_.data(),
              .out = outputs,
              .stride = block.stride,
              .rows = matrix.rows,
              .depth = noise.rank(),
              .columns = product.columns,
              .start = Biases{factors + noise.pieces()[2 * index + 1].B(0)}});
    if (index == 0) {
      for (std::size_t i = 0; i < matrix.rows * block.stride; ++i) outputs[i] += shared_[i];
      product.depth = 0;
    }
    product.start = Accumulated();
    Multiply(product);
    inputs = outputs;
  }
  return Measure(block, outputs_.back().data(), false);
}

double Scorer::Score(std::span<const float> weights, const Rows& rows) {
  double sum = 0;
  for (std::size_t i = 0; i < rows.blocks(); ++i) sum += SumOver(weights, rows.block(i));
  return sum / static_cast<double>(rows.size());
}

double Scorer::Differentiate(std::span<const float> weights, const Rows& rows,
                             std::span<double> gradient) {
  std::fill(gradient.begin(), gradient.end(), 0.0);
  double sum = 0;
  for (std::size_t i = 0; i < rows.blocks(); ++i) {
    const Rows::Block block = rows.block(i);
    sum += Measure(block, Forward(weights, block), true);
    Backward(weights, block, gradient);
  }
  return sum / static_cast<double>(rows.size());
}

void Scorer::Backward(std::span<const float> weights, const Rows::Block& block,
                      std::span<double> gradient) {
  const std::vector<Network::Layer>& layers = model_.network.layers();
  for (std::size_t index = layers.size() - 1; index > 0; --index) {
    const Network::Layer& layer = layers[index];
    float* const inputs = outputs_[index - 1].data();
    AddLayerGradient(layer, inputs, outputs_[index].data(), block, gradient);
    Reserve(spare_, layer.inputs * Rows::kBlockRows);
    const std::size_t columns = RoundUp(block.size, kMaxLanes);
    Multiply({.left = &weights[layer.offset],
              .left_row = 1,
              .left_depth = layer.inputs,
              .right = outputs_[index].data(),
              .out = spare_.data(),
              .stride = block.stride,
              .rows = layer.inputs,
              .depth = layer.outputs,
              .columns = columns});
    const bool tanh = layers[index - 1].activation == Activation::kTanh;
    for (std::size_t input = 0; input < layer.inputs; ++input) {
      float* const values = inputs + input * block.stride;
      const float* const back = &spare_[input * block.stride];
      for (std::size_t i = 0; i < columns; ++i)
        values[i] =
            back[i] * (tanh ? 1 - values[i] * values[i] : static_cast<float>(values[i] > 0));
    }
  }
  AddLayerGradient(layers[0], block.features, outputs_[0].data(), block, gradient);
}

// With the inputs transposed, the sum over rows runs in each lane, and so in one order.
void Scorer::AddLayerGradient(const Network::Layer& layer, const float* inputs, const float* deltas,
                              const Rows::Block& block, std::span<double> gradient) {
  const std::size_t width = PaddedInputs(layer);
  Reserve(transposed_, Rows::kBlockRows * width);
  Reserve(layer_gradient_, layer.outputs * width);
  for (std::size_t row = 0; row < block.size; ++row) {
    float* const to = &transposed_[row * width];
    for (std::size_t i = 0; i < layer.inputs; ++i) to[i] = inputs[i * block.stride + row];
    to[layer.inputs] = 1;
  }
  Multiply({.left = deltas,
            .left_row = block.stride,
            .left_depth = 1,
            .right = transposed_.data(),
            .out = layer_gradient_.data(),
            .stride = width,
            .rows = layer.outputs,
            .depth = block.size,
            .columns = width});
  double* const biases = &gradient[layer.offset + layer.inputs * layer.outputs];
  for (std::size_t output = 0; output < layer.outputs; ++output) {
    const float* const from = &layer_gradient_[output * width];
    double* const to = &gradient[layer.offset + output * layer.inputs];
    for (std::size_t i = 0; i < layer.inputs; ++i) to[i] += from[i];
    biases[output] += from[layer.inputs];
  }
}

}  // namespace saltus::internal
