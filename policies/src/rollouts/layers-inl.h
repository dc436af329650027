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

// A recurrent cell's values, as rows of `width` floats. The gates follow each other in torch's
// order: reset, update and new for a GRU, and input, forget, cell and output for an LSTM.
struct CellRows {
  const float* of_input;
  float* of_state;  // It is overwritten.
  std::size_t gate_stride;
  float* state;  // h, and for an LSTM then c.
  std::size_t state_stride;
  std::size_t rows;  // Of each gate.
  std::size_t width;
};

template <bool kGru, bool kSecond>
HWY_INLINE void PassOverCell(const CellRows cell) {
  const std::size_t gate_size = cell.rows * cell.gate_stride;
  for (std::size_t row = 0; row < cell.rows; ++row) {
    const float* const of_input = cell.of_input + row * cell.gate_stride;
    float* const of_state = cell.of_state + row * cell.gate_stride;
    float* const h = cell.state + row * cell.state_stride;
    ForEachVector(0, cell.width, [=](std::size_t i, std::size_t count) HWY_ATTR {
      const auto at = [&](const float* values, std::size_t gate = 0) HWY_ATTR {
        return LoadFirst(kFloats, values + gate * gate_size + i, count);
      };
      const auto both = [&](std::size_t gate)
                            HWY_ATTR { return hn::Add(at(of_input, gate), at(of_state, gate)); };
      if constexpr (kGru && !kSecond) {
        StoreFirst(hn::MulAdd(Sigmoid(both(0)), at(of_state, 2), at(of_input, 2)), kFloats,
                   of_state + i, count);
      } else if constexpr (kGru) {
        const Floats fresh = Tanh(at(of_state));
        StoreFirst(hn::MulAdd(Sigmoid(both(1)), hn::Sub(at(h), fresh), fresh), kFloats, h + i,
                   count);
      } else if (float* const c = h + cell.rows * cell.state_stride; kSecond) {
        StoreFirst(hn::Mul(Sigmoid(both(3)), Tanh(at(c))), kFloats, h + i, count);
      } else {
        StoreFirst(hn::MulAdd(Sigmoid(both(1)), at(c), hn::Mul(Sigmoid(both(0)), Tanh(both(2)))),
                   kFloats, c + i, count);
      }
    });
  }
}

// Moves the state on. One tanh needs the result of another, and two passes keep them from waiting.
template <bool kGru>
HWY_NOINLINE HWY_FLATTEN void StepCell(const CellRows& cell) {
  PassOverCell<kGru, false>(cell);
  PassOverCell<kGru, true>(cell);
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
      const CellRows cell{
          in, extra, stride, pass.state, pass.stride, layer.inputs, pass.vectors * kLanes};
      const bool gru = network.config().recurrent().cell() == pb::RecurrentConfig::GRU;
      gru ? StepCell<true>(cell) : StepCell<false>(cell);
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
