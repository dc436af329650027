#include "policies/src/rollouts/low_rank_forward.h"

#include "core/src/products/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/low_rank_forward.cc"
#include <hwy/foreach_target.h>

#include "policies/src/rollouts/layers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

// The sum over i of a[i] b[i] in each slot, in four parts so that it does not wait on itself.
template <std::size_t kVectors>
HWY_INLINE void Dot(const float* a, std::size_t a_stride, const float* b, std::size_t b_stride,
                    std::size_t size, float* out) {
  Floats sums[4][kVectors];
  for (auto& part : sums) {
    for (Floats& sum : part) sum = Splat(0);
  }
  const auto add = [&](std::size_t i, Floats(&part)[kVectors]) HWY_ATTR {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kVectors; ++v) {
      part[v] = hn::MulAdd(hn::Load(kFloats, a + i * a_stride + v * kLanes),
                           hn::Load(kFloats, b + i * b_stride + v * kLanes), part[v]);
    }
  };
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
    HWY_UNROLL(4)
    for (std::size_t part = 0; part < 4; ++part) add(i + part, sums[part]);
  }
  for (; i < size; ++i) add(i, sums[0]);
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < kVectors; ++v) {
    hn::Store(hn::Add(hn::Add(sums[0][v], sums[1][v]), hn::Add(sums[2][v], sums[3][v])), kFloats,
              out + v * kLanes);
  }
}

// Each slot's own bias plus A (B x). All terms but the last are added up in `out`, and the product
// adds that one as it goes, which saves a pass through memory. `along` has a value for each slot.
ScaledRows StartLayer(const FactoredWeights& weights, std::size_t layer, const float* in,
                      float* out, float* along, const ForwardPass& pass) {
  constexpr std::size_t kVectors = TileVectors(kLanes);
  const LowRankNoise::Piece matrix = weights.noise.pieces()[2 * layer];
  const std::size_t stride = weights.stride;
  const auto factor = [&](std::size_t position) { return weights.factors + position * stride; };
  ScaledRows start{nullptr, stride, along, factor(weights.noise.pieces()[2 * layer + 1].B(0)),
                   stride};
  for (std::size_t k = 0;; ++k) {
    const float* const b = factor(matrix.B(k));
    if (pass.vectors == kVectors) {  // Whole rows, which the processor fetches ahead.
      Dot<kVectors>(b, stride, in, pass.stride, matrix.columns, along);
    } else {
      for (std::size_t slot = 0; slot < pass.vectors * kLanes; slot += kLanes)
        Dot<1>(b + slot, stride, in + slot, pass.stride, matrix.columns, along + slot);
    }
    start.rows = factor(matrix.A(k));
    if (k + 1 == weights.noise.rank()) return start;
    Multiply({.left = nullptr,
              .left_row = 0,
              .left_depth = 0,
              .right = in,
              .out = out,
              .stride = pass.stride,
              .rows = matrix.rows,
              .depth = 0,
              .columns = pass.vectors * kLanes,
              .start = start,
              .lanes = kLanes});
    start.added = out;
    start.added_stride = pass.stride;
  }
}

}  // namespace

void LowRankForwardKernel(const Network& network, const FactoredWeights& weights,
                          const ForwardPass& pass) {
  const auto multiply = [&](std::size_t index, const float* in, float* out) HWY_ATTR {
    HWY_ALIGN float along[TileVectors(kMaxLanes) * kMaxLanes];
    Product product = network.layers()[index].ProductWith(weights.mean, in, out, pass.stride,
                                                          pass.vectors * kLanes);
    product.start = StartLayer(weights, index, in, out, along, pass);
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
