#include "policies/src/rollouts/forward.h"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/forward.cc"
#include <hwy/foreach_target.h>

#include "policies/src/rollouts/layers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

constexpr std::size_t kTile = PackedWeights::kTileOutputs;

// One layer's weights, with a value for each lane or one for all, and its inputs and outputs. If it
// slides, as a convolution does, each place of its window counts as further vectors.
template <bool kShared, Activation kActivation, bool kSlides>
struct LayerPass {
  static constexpr std::size_t kWeightSize = kShared ? 1 : kLanes;

  static HWY_INLINE Floats Weight(const float* tile, std::size_t index) {
    return kShared ? Splat(tile[index]) : hn::Load(kFloats, tile + index * kLanes);
  }

  HWY_INLINE const float* TileAt(std::size_t output) const {
    return weights + output * (inputs + 1) * kWeightSize;
  }

  HWY_INLINE const float* Column(std::size_t vector) const {
    if constexpr (!kSlides) return in + vector * kLanes;
    return in + window->places[vector / real_vectors] * in_stride + vector % real_vectors * kLanes;
  }

  HWY_INLINE Floats Input(std::size_t input, const float* column) const {
    return hn::Load(kFloats, column + (kSlides ? window->taps[input] : input) * in_stride);
  }

  HWY_INLINE void Emit(Floats sum, std::size_t output, std::size_t vector) const {
    sum = Activate(kActivation, sum);
    hn::Store(sum, kFloats, out + output * out_stride + vector * kLanes);
  }

  // kOutputs neurons of a tile, from its neuron `part`, for kVectors vectors: eight sums at once.
  template <std::size_t kOutputs, std::size_t kVectors>
  HWY_INLINE void Block(std::size_t first_output, std::size_t part,
                        std::size_t first_vector) const {
    const float* tile = TileAt(first_output) + part * kWeightSize;
    const float* const columns[] = {Column(first_vector), Column(first_vector + kVectors - 1)};
    Floats sums[kOutputs * kVectors];
    HWY_UNROLL(8)
    for (std::size_t s = 0; s < kOutputs * kVectors; ++s) sums[s] = Weight(tile, s / kVectors);
    for (std::size_t input = 0; input < inputs; ++input) {
      tile += kTile * kWeightSize;
      HWY_UNROLL(8)
      for (std::size_t s = 0; s < kOutputs * kVectors; ++s) {
        sums[s] =
            hn::MulAdd(Weight(tile, s / kVectors), Input(input, columns[s % kVectors]), sums[s]);
      }
    }
    HWY_UNROLL(8)
    for (std::size_t s = 0; s < kOutputs * kVectors; ++s) {
      Emit(sums[s], first_output + part + s / kVectors, first_vector + s % kVectors);
    }
  }

  // A neuron outside the tiles. Four interleaved sums keep it from waiting on its own result.
  HWY_INLINE void Single(std::size_t output, std::size_t vector) const {
    const float* row = TileAt(output);
    const float* const column = Column(vector);
    Floats sums[4] = {Weight(row, 0), Splat(0), Splat(0), Splat(0)};
    std::size_t input = 0;
    for (; input + 4 <= inputs; input += 4) {
      HWY_UNROLL(4)
      for (std::size_t s = 0; s < 4; ++s) {
        sums[s] = hn::MulAdd(Weight(row, 1 + input + s), Input(input + s, column), sums[s]);
      }
    }
    for (; input < inputs; ++input)
      sums[0] = hn::MulAdd(Weight(row, 1 + input), Input(input, column), sums[0]);
    Emit(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), output, vector);
  }

  HWY_INLINE void Run(std::size_t outputs, std::size_t vectors, bool backward) const {
    const std::size_t tiles = outputs / kTile;
    for (std::size_t t = 0; t < tiles; ++t) {
      const std::size_t first_output = (backward ? tiles - 1 - t : t) * kTile;
      std::size_t vector = 0;
      for (; vector + 2 <= vectors; vector += 2) {
        for (std::size_t part = 0; part < kTile; part += kTile / 2)
          Block<kTile / 2, 2>(first_output, part, vector);
      }
      if (vector < vectors) Block<kTile, 1>(first_output, 0, vector);
    }
    for (std::size_t output = tiles * kTile; output < outputs; ++output) {
      for (std::size_t vector = 0; vector < vectors; ++vector) Single(output, vector);
    }
  }

  const float* weights;
  std::size_t inputs;

  const float* in;
  std::size_t in_stride;
  float* out;
  std::size_t out_stride;

  const Window* window;
  std::size_t real_vectors;
};

template <bool kShared>
HWY_INLINE void RunLayer(const Network::Layer& layer, const float* weights, const float* in,
                         std::size_t in_stride, float* out, const ForwardPass& pass) {
  const auto run = [&]<Activation kActivation, bool kSlides>() HWY_ATTR {
    using Pass = LayerPass<kShared, kActivation, kSlides>;
    const std::size_t vectors = pass.vectors * (kSlides ? layer.window.places.size() : 1);
    const float* const own = weights + layer.offset * Pass::kWeightSize;
    Pass{own, layer.inputs, in, in_stride, out, vectors * kLanes, &layer.window, pass.vectors}.Run(
        layer.outputs, vectors, pass.backward);
  };
  const bool tanh = layer.activation == Activation::kTanh;
  if (layer.kind == Network::Layer::Kind::kConvolution) {
    tanh ? run.template operator()<Activation::kTanh, true>()
         : run.template operator()<Activation::kRelu, true>();
  } else if (layer.activation == Activation::kNone) {
    run.template operator()<Activation::kNone, false>();
  } else {
    tanh ? run.template operator()<Activation::kTanh, false>()
         : run.template operator()<Activation::kRelu, false>();
  }
}

template <bool kShared>
void RunLayers(const Network& network, const float* weights, const ForwardPass& pass) {
  WalkLayers(network, pass, pass.vectors * kLanes,
             [&](std::size_t index, const float* in, std::size_t in_stride, float* out) HWY_ATTR {
               RunLayer<kShared>(network.layers()[index], weights, in, in_stride, out, pass);
             });
}

}  // namespace

void ForwardKernel(const Network& network, const PackedWeights& weights, const ForwardPass& pass) {
  if (weights.shared()) return RunLayers<true>(network, weights.data(), pass);
  RunLayers<false>(network, weights.data(), pass);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(ForwardKernel);

void Forward(const Network& network, const PackedWeights& weights, const ForwardPass& pass) {
  SALTUS_DISPATCH_AT(pass.lanes, ForwardKernel)(network, weights, pass);
}

}  // namespace saltus::internal
#endif
