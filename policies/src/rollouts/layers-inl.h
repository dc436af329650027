// The way through a network's layers. Highway includes this file once for each target.
#if defined(SALTUS_POLICIES_SRC_ROLLOUTS_LAYERS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_POLICIES_SRC_ROLLOUTS_LAYERS_INL_H_
#undef SALTUS_POLICIES_SRC_ROLLOUTS_LAYERS_INL_H_
#else
#define SALTUS_POLICIES_SRC_ROLLOUTS_LAYERS_INL_H_
#endif

#include <utility>

#include "core/src/products/activation-inl.h"
#include "policies/src/rollouts/actions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

HWY_INLINE Floats Sigmoid(Floats x) {
  return hn::MulAdd(Tanh(hn::Mul(x, Splat(0.5F))), Splat(0.5F), Splat(0.5F));
}

HWY_INLINE void CopyRow(const float* from, float* to, std::size_t vectors) {
  for (std::size_t slot = 0; slot < vectors * kLanes; slot += kLanes)
    hn::Store(hn::Load(kFloats, from + slot), kFloats, to + slot);
}

// Moves `count` values of the state on. The gates are `gate_stride` apart, in torch's order: reset,
// update and new for a GRU, and input, forget, cell and output for an LSTM. An LSTM's c lies
// `c_offset` after its h.
HWY_INLINE void StepCell(pb::RecurrentConfig::Cell kind, const float* of_input,
                         const float* of_state, std::size_t gate_stride, float* h,
                         std::size_t c_offset, std::size_t count) {
  ForEachVector(0, count, [=](std::size_t i, std::size_t lanes) HWY_ATTR {
    const auto part = [&](const float* gates, std::size_t gate) HWY_ATTR {
      return LoadFirst(kFloats, gates + gate * gate_stride + i, lanes);
    };
    const auto both = [&](std::size_t gate)
                          HWY_ATTR { return hn::Add(part(of_input, gate), part(of_state, gate)); };
    if (kind == pb::RecurrentConfig::GRU) {
      const Floats fresh = Tanh(hn::MulAdd(Sigmoid(both(0)), part(of_state, 2), part(of_input, 2)));
      StoreFirst(hn::MulAdd(Sigmoid(both(1)), hn::Sub(part(h, 0), fresh), fresh), kFloats, h + i,
                 lanes);
      return;
    }
    const Floats cell = hn::MulAdd(Sigmoid(both(1)), part(h + c_offset, 0),
                                   hn::Mul(Sigmoid(both(0)), Tanh(both(2))));
    StoreFirst(cell, kFloats, h + c_offset + i, lanes);
    StoreFirst(hn::Mul(Sigmoid(both(3)), Tanh(cell)), kFloats, h + i, lanes);
  });
}

HWY_INLINE void JoinOthers(const Network& network, float* to, std::size_t stride,
                           const ForwardPass& pass) {
  const Image& image = network.images().front();
  const auto others = network.observations() - static_cast<std::size_t>(image.size());
  for (std::size_t i = 0; i < others; ++i) {
    const std::size_t from = std::cmp_less(i, image.first) ? i : i + image.size();
    CopyRow(pass.observations + from * pass.stride, to + i * stride, pass.vectors);
  }
}

// apply(index, in, in_stride, out) writes a layer's values, in rows that are `stride` apart.
template <class Apply>
HWY_INLINE void WalkLayers(const Network& network, const ForwardPass& pass, std::size_t stride,
                           Apply apply) {
  using Kind = Network::Layer::Kind;
  const float* in = pass.observations;
  std::size_t in_stride = pass.stride;
  float* out = pass.scratch;
  float* spare = out + network.widest_layer() * stride;
  float* const extra = spare + network.widest_layer() * stride;
  for (std::size_t index = 0; index < network.layers().size(); ++index) {
    const Network::Layer& layer = network.layers()[index];
    const bool of_state = layer.kind == Kind::kGatesOfState;
    apply(index, of_state ? pass.state : in, of_state ? pass.stride : in_stride,
          of_state ? extra : out);
    if (of_state) {
      const pb::RecurrentConfig::Cell cell = network.config().recurrent().cell();
      for (std::size_t unit = 0; unit < layer.inputs; ++unit) {
        StepCell(cell, in + unit * stride, extra + unit * stride, layer.inputs * stride,
                 pass.state + unit * pass.stride, layer.inputs * pass.stride,
                 pass.vectors * kLanes);
      }
      in = pass.state;
      in_stride = pass.stride;
      continue;
    }
    if (layer.kind == Kind::kConvolution && network.JoinsAfter(index))
      JoinOthers(network, out + layer.values() * stride, stride, pass);
    in = out;
    in_stride = stride;
    std::swap(out, spare);
  }
  ChooseActions(network, in, stride, pass);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
