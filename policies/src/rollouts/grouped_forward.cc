#include "policies/src/rollouts/grouped_forward.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/grouped_forward.cc"
#include <hwy/foreach_target.h>

#include "policies/src/rollouts/layers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

// One episode of each member of a group. Value i of its member m is at in[i * in_stride + m].
struct GroupPlay {
  const GroupedWeights::Group* group;
  std::size_t slot;
  const float* in;
  std::size_t in_stride;
  float* out;
  float* spare;
  float* extra;
};

// A value of each member, again and again.
template <std::size_t kMembers>
HWY_INLINE Floats Repeated(const float* values) {
  if constexpr (kMembers == 1) return Splat(*values);
  if constexpr (kMembers == 4) return hn::LoadDup128(kFloats, values);
  double pair = 0;
  std::memcpy(&pair, values, sizeof(pair));
  return hn::BitCast(kFloats, hn::Set(kDoubles, pair));
}

template <std::size_t kMembers, std::size_t kVectors>
void RunPanel(const float* weights, const float* in, std::size_t in_stride, std::size_t inputs,
              float* out) {
  Floats sums[kVectors];
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v) sums[v] = hn::Load(kFloats, weights + v * kLanes);
  for (; inputs > 0; --inputs, in += in_stride) {
    weights += kVectors * kLanes;
    const Floats input = Repeated<kMembers>(in);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v)
      sums[v] = hn::MulAdd(hn::Load(kFloats, weights + v * kLanes), input, sums[v]);
  }
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v) hn::Store(sums[v], kFloats, out + v * kLanes);
}

// A neuron outside the panels has four interleaved sums, as it has with a member in each lane.
template <std::size_t kMembers>
HWY_INLINE void RunRow(const float* row, const float* in, std::size_t inputs, float* out) {
  constexpr hn::CappedTag<float, 4 * kMembers> kSums;
  constexpr hn::CappedTag<float, kMembers> kOne;
  constexpr std::size_t kStep = hn::MaxLanes(kSums);
  const float* const weights = row + GroupLayer::kRowStart * kMembers;
  const std::size_t whole = inputs / 4 * 4 * kMembers;
  HWY_ALIGN float parts[4 * kMembers];
  for (std::size_t part = 0; part < 4 * kMembers; part += kStep) {
    auto sums = hn::Load(kSums, row + part);
    for (std::size_t i = part; i < whole; i += 4 * kMembers)
      sums = hn::MulAdd(hn::Load(kSums, weights + i), hn::LoadU(kSums, in + i), sums);
    hn::Store(sums, kSums, parts + part);
  }
  const auto sum = [&](std::size_t s) HWY_ATTR { return hn::LoadU(kOne, parts + s * kMembers); };
  auto first = sum(0);
  for (std::size_t i = whole; i < inputs * kMembers; i += kMembers)
    first = hn::MulAdd(hn::LoadU(kOne, weights + i), hn::LoadU(kOne, in + i), first);
  hn::StoreU(hn::Add(hn::Add(first, sum(1)), hn::Add(sum(2), sum(3))), kOne, out);
}

template <std::size_t kMembers>
HWY_INLINE void CopyValues(const float* from, std::size_t from_stride, float* to,
                           std::size_t to_stride, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride, from + i * from_stride, kMembers * sizeof(float));
}

template <std::size_t kMembers>
HWY_INLINE void MultiplyGroup(const Network::Layer& layer, const GroupLayer& places,
                              const float* weights, const float* in, std::size_t in_stride,
                              float* out, bool backward) {
  static constexpr std::array kPanels = {
      RunPanel<kMembers, 1>, RunPanel<kMembers, 2>, RunPanel<kMembers, 3>, RunPanel<kMembers, 4>,
      RunPanel<kMembers, 5>, RunPanel<kMembers, 6>, RunPanel<kMembers, 7>, RunPanel<kMembers, 8>};
  static_assert(kPanels.size() == GroupLayer::kPanelVectors);
  constexpr std::size_t kWidth = kPanels.size() * kLanes;
  const std::size_t panels = DivideUp(places.width, kWidth);
  for (std::size_t p = 0; p < panels; ++p) {
    const std::size_t column = (backward ? panels - 1 - p : p) * kWidth;
    kPanels[std::min(kWidth, places.width - column) / kLanes - 1](
        weights + places.panels + column * (1 + layer.inputs), in, in_stride, layer.inputs,
        out + column);
  }
  const float* row = weights + places.rows;
  for (std::size_t output = places.tiled; output < layer.outputs; ++output, row += places.row_size)
    RunRow<kMembers>(row, in, layer.inputs, out + output * kMembers);
}

template <std::size_t kMembers>
HWY_INLINE void AdvanceGroup(const Network& network, std::size_t index, const ForwardPass& pass,
                             GroupPlay& play) {
  const Network::Layer& layer = network.layers()[index];
  const GroupLayer& places = play.group->layers[index];
  const bool of_state = layer.kind == Network::Layer::Kind::kGatesOfState;
  float* const state = of_state ? pass.state + play.slot * network.state_size() : nullptr;
  if (index == 0 && places.tiled < layer.outputs) {  // A row reads its inputs side by side.
    CopyValues<kMembers>(play.in, play.in_stride, play.spare, kMembers, layer.inputs);
    play.in = play.spare;
    play.in_stride = kMembers;
  }
  float* const out = of_state ? play.extra : play.out;
  MultiplyGroup<kMembers>(layer, places, play.group->weights, of_state ? state : play.in,
                          play.in_stride, out, pass.backward);
  play.in_stride = kMembers;
  if (of_state) {
    const std::size_t size = layer.inputs * kMembers;
    StepCell(network.config().recurrent().cell(), play.in, out, size, state, size, size);
    play.in = state;
    return;
  }
  if (index + 1 == network.layers().size())
    return CopyValues<kMembers>(out, kMembers, pass.scratch + play.slot, pass.stride, layer.outputs);
  if (const Activation activation = layer.activation; activation != Activation::kNone) {
    for (std::size_t i = 0, size = layer.outputs * kMembers; i < size; i += kLanes)
      hn::Store(Activate(activation, hn::Load(kFloats, out + i)), kFloats, out + i);
  }
  play.in = out;
  std::swap(play.out, play.spare);
}

}  // namespace

void GroupedForwardKernel(const Network& network, GroupedWeights& weights,
                          std::span<const std::int32_t> running, const ForwardPass& pass) {
  GroupPlay plays[4 * kMaxLanes];
  std::size_t count = 0;
  float* buffer = weights.buffers();
  const std::size_t size = weights.buffer_size();
  const std::size_t members = weights.members();
  for (const GroupedWeights::Group& group : weights.groups()) {
    for (std::size_t slot = group.first_member; slot < running.size(); slot += members) {
      if (std::ranges::none_of(running.subspan(slot, group.members), std::identity())) continue;
      plays[count++] = {&group, slot,          pass.observations + slot, pass.stride,
                        buffer, buffer + size, buffer + 2 * size};
      buffer += 3 * size;
    }
  }
  // Layer by layer, so that one group's arithmetic overlaps the wait for another's.
  for (std::size_t index = 0; index < network.layers().size(); ++index) {
    for (std::size_t i = 0; i < count; ++i) {
      GroupPlay& play = plays[pass.backward ? count - 1 - i : i];
      if (play.group->members == 4) {
        AdvanceGroup<4>(network, index, pass, play);
      } else if (play.group->members == 2) {
        AdvanceGroup<2>(network, index, pass, play);
      } else {
        AdvanceGroup<1>(network, index, pass, play);
      }
    }
  }
  ChooseActions(network, pass.scratch, pass.stride, pass);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(GroupedForwardKernel);

void Forward(const Network& network, GroupedWeights& weights, std::span<const std::int32_t> running,
             const ForwardPass& pass) {
  SALTUS_DISPATCH_AT(pass.lanes, GroupedForwardKernel)(network, weights, running, pass);
}

}  // namespace saltus::internal
#endif
