#include "policies/src/rollouts/low_rank_forward.h"

#include "core/src/products/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/low_rank_forward.cc"
#include <hwy/foreach_target.h>

#include "policies/src/rollouts/layers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

// The sum over i of a[i] b[i] in each lane, in four parts so that it does not wait on itself.
HWY_INLINE Floats Dot(const float* a, std::size_t a_stride, const float* b, std::size_t b_stride,
                      std::size_t size) {
  Floats sums[4] = {Splat(0), Splat(0), Splat(0), Splat(0)};
  const auto add = [&](std::size_t i, Floats& sum) HWY_ATTR {
    sum = hn::MulAdd(hn::Load(kFloats, a + i * a_stride), hn::Load(kFloats, b + i * b_stride), sum);
  };
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
    HWY_UNROLL(4)
    for (std::size_t part = 0; part < 4; ++part) add(i + part, sums[part]);
  }
  for (; i < size; ++i) add(i, sums[0]);
  return hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
}

// Writes each slot's own bias plus A (B x).
void StartLayer(const FactoredWeights& weights, std::size_t layer, const float* in, float* out,
                const ForwardPass& pass) {
  const LowRankNoise::Piece matrix = weights.noise.pieces()[2 * layer];
  const std::size_t stride = weights.stride;
  const std::size_t out_stride = pass.stride;
  const auto factor = [&](std::size_t position) { return weights.factors + position * stride; };
  const float* start = factor(weights.noise.pieces()[2 * layer + 1].B(0));
  std::size_t start_stride = stride;
  for (std::size_t k = 0; k < weights.noise.rank(); ++k, start = out, start_stride = out_stride) {
    const float* const a = factor(matrix.A(k));
    for (std::size_t slot = 0; slot < pass.vectors * kLanes; slot += kLanes) {
      const Floats along =
          Dot(factor(matrix.B(k)) + slot, stride, in + slot, out_stride, matrix.columns);
      for (std::size_t row = 0; row < matrix.rows; ++row) {
        hn::Store(hn::MulAdd(hn::Load(kFloats, a + row * stride + slot), along,
                             hn::Load(kFloats, start + row * start_stride + slot)),
                  kFloats, out + row * out_stride + slot);
      }
    }
  }
}

}  // namespace

void LowRankForwardKernel(const Network& network, const FactoredWeights& weights,
                          const ForwardPass& pass) {
  const auto multiply = [&](std::size_t index, const float* in, float* out) HWY_ATTR {
    StartLayer(weights, index, in, out, pass);
    Product product = network.layers()[index].ProductWith(weights.mean, in, out, pass.stride,
                                                          pass.vectors * kLanes);
    product.accumulate = true;
    product.lanes = kLanes;
    Multiply(product);
  };
  const auto apply = [&](std::size_t index, const float* in, std::size_t stride,
                         float* out) HWY_ATTR {
    const Network::Layer& layer = network.layers()[index];
    if (layer.kind != Network::Layer::Kind::kConvolution) return multiply(index, in, out);
    const Window& window = layer.window;
    float* const patch = pass.scratch + 2 * network.widest_layer() * stride;
    float* const channels = patch + layer.inputs * stride;
    for (std::size_t place = 0; place < window.places.size(); ++place) {
      for (std::size_t i = 0; i < layer.inputs; ++i)
        CopyRow(in + (window.places[place] + window.taps[i]) * stride, patch + i * stride,
                pass.vectors);
      multiply(index, patch, channels);
      for (std::size_t i = 0; i < layer.outputs; ++i)
        CopyRow(channels + i * stride, out + (i * window.places.size() + place) * stride,
                pass.vectors);
    }
  };
  WalkLayers(network, pass, pass.stride, apply);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(LowRankForwardKernel);

std::size_t LowRankVectors() { return TileVectors(SimdLanes()); }

void Forward(const Network& network, const FactoredWeights& weights, const ForwardPass& pass) {
  SALTUS_DISPATCH_AT(pass.lanes, LowRankForwardKernel)(network, weights, pass);
}

}  // namespace saltus::internal
#endif
