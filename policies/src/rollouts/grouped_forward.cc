#include "policies/src/rollouts/grouped_forward.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "policies/src/rollouts/grouped_forward.cc"
#include <hwy/foreach_target.h>

#include "policies/src/rollouts/layers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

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
void RunPanel(const GroupCall& call) {
  const float* weights = call.weights;
  const float* in = call.in;
  Floats sums[kVectors];
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v) sums[v] = hn::Load(kFloats, weights + v * kLanes);
  for (const float* const last = weights + call.inputs * kVectors * kLanes; weights != last;
       in += call.in_stride) {
    weights += kVectors * kLanes;
    const Floats input = Repeated<kMembers>(in);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v)
      sums[v] = hn::MulAdd(hn::Load(kFloats, weights + v * kLanes), input, sums[v]);
  }
  float* const out = call.out;
  const Activation activation = call.activation;
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v)
    hn::Store(Activate(activation, sums[v]), kFloats, out + v * kLanes);
}

// A neuron outside the panels has four interleaved sums, as it has with a member in each lane. Its
// inputs lie side by side.
template <std::size_t kMembers>
void RunRows(const GroupCall& call) {
  constexpr hn::CappedTag<float, 4 * kMembers> kSums;
  constexpr hn::CappedTag<float, kMembers> kOne;
  constexpr std::size_t kStep = hn::MaxLanes(kSums);
  const float* const in = call.in;
  const std::size_t size = call.inputs * kMembers;
  const std::size_t whole = call.inputs / 4 * 4 * kMembers;
  for (std::size_t output = 0; output < call.outputs; ++output) {
    const float* const row = call.weights + output * call.row_size;
    const float* const weights = row + GroupLayer::kRowStart * kMembers;
    HWY_ALIGN float parts[4 * kMembers];
    for (std::size_t part = 0; part < 4 * kMembers; part += kStep) {
      auto sums = hn::Load(kSums, row + part);
      for (std::size_t i = part; i < whole; i += 4 * kMembers)
        sums = hn::MulAdd(hn::Load(kSums, weights + i), hn::LoadU(kSums, in + i), sums);
      hn::Store(sums, kSums, parts + part);
    }
    const auto sum = [&](std::size_t s) HWY_ATTR { return hn::LoadU(kOne, parts + s * kMembers); };
    auto first = sum(0);
    for (std::size_t i = whole; i < size; i += kMembers)
      first = hn::MulAdd(hn::LoadU(kOne, weights + i), hn::LoadU(kOne, in + i), first);
    hn::StoreU(hn::Add(hn::Add(first, sum(1)), hn::Add(sum(2), sum(3))), kOne,
               call.out + output * call.out_stride);
  }
  if (call.activation == Activation::kNone) return;
  for (float* out = call.out; out < call.out + call.outputs * kMembers; out += kLanes)
    hn::StoreU(Activate(call.activation, hn::LoadU(kFloats, out)), kFloats, out);
}

template <std::size_t kMembers>
void CopyValues(const GroupCall& call) {
  for (std::size_t i = 0; i < call.inputs; ++i)
    std::memcpy(call.out + i * call.out_stride, call.in + i * call.in_stride,
                kMembers * sizeof(float));
}

template <bool kGru>
void RunCell(const GroupCall& call) {
  StepCell<kGru>({call.in, call.out, call.outputs, call.state, call.outputs, 1, call.outputs});
}

struct GroupKernels {
  using Kernel = void (*)(const GroupCall&);
  Kernel panels[GroupLayer::kPanelVectors];
  Kernel rows;
  Kernel copy;
};

template <std::size_t kMembers>
constexpr GroupKernels kKernelsFor = {
    {RunPanel<kMembers, 1>, RunPanel<kMembers, 2>, RunPanel<kMembers, 3>, RunPanel<kMembers, 4>,
     RunPanel<kMembers, 5>, RunPanel<kMembers, 6>, RunPanel<kMembers, 7>, RunPanel<kMembers, 8>},
    RunRows<kMembers>,
    CopyValues<kMembers>};

// The layers write to the two buffers in turn.
void ListLayer(const Network& network, std::size_t index, const GroupedForward::Play& play,
               const ForwardPass& pass, std::vector<GroupCall>& calls) {
  static constexpr std::array kKernels = {kKernelsFor<1>, kKernelsFor<2>, kKernelsFor<4>};
  const std::size_t members = play.group->members;
  const GroupKernels& kernels = kKernels[members / 2];
  const Network::Layer& layer = network.layers()[index];
  const GroupLayer& places = play.group->layers[index];
  const auto of_state = [&](std::size_t i) {
    return network.layers()[i].kind == Network::Layer::Kind::kGatesOfState;
  };
  float* const out = play.buffers + index % 2 * GroupBufferSize(network);
  float* const before = play.buffers + (index + 1) % 2 * GroupBufferSize(network);
  float* const state = pass.state + play.slot * network.state_size();

  GroupCall call{nullptr, nullptr, before, members, layer.inputs, out};
  call.activation = layer.activation;
  if (index == 0) {
    call.in = pass.observations + play.slot;
    call.in_stride = pass.stride;
  } else if (of_state(index) || of_state(index - 1)) {
    call.in = state;
  }
  constexpr std::size_t kWidth = GroupLayer::kPanelVectors * kLanes;
  for (std::size_t column = 0; column < places.width; column += kWidth) {
    call.kernel = kernels.panels[std::min(kWidth, places.width - column) / kLanes - 1];
    call.weights = play.group->weights + places.panels + column * (1 + layer.inputs);
    call.out = out + column;
    calls.push_back(call);
  }
  const bool last = index + 1 == network.layers().size();
  float* const results = last ? pass.scratch + play.slot : out;
  const std::size_t stride = last ? pass.stride : members;
  if (last && places.tiled > 0)
    calls.push_back({kernels.copy, nullptr, out, members, places.tiled, results, stride});
  if (places.tiled < layer.outputs) {
    if (index == 0)
      calls.push_back({kernels.copy, nullptr, call.in, pass.stride, layer.inputs, before, members});
    calls.push_back({kernels.rows, play.group->weights + places.rows, index == 0 ? before : call.in,
                     members, layer.inputs, results + places.tiled * stride, stride,
                     layer.outputs - places.tiled, places.row_size, layer.activation});
  }
  if (!of_state(index)) return;
  const bool gru = network.config().recurrent().cell() == pb::RecurrentConfig::GRU;
  calls.push_back({.kernel = gru ? RunCell<true> : RunCell<false>,
                   .in = before,
                   .out = out,
                   .outputs = layer.inputs * members,
                   .state = state});
}

}  // namespace

void GroupedForwardKernel(const Network& network, std::span<const GroupedForward::Play> plays,
                          const ForwardPass& pass, std::vector<GroupCall>& calls) {
  if (calls.empty()) {
    // Layer by layer, so that one group's arithmetic overlaps the wait for another's.
    for (std::size_t index = 0; index < network.layers().size(); ++index) {
      for (const GroupedForward::Play& play : plays) ListLayer(network, index, play, pass, calls);
    }
  }
  for (const GroupCall& call : calls) call.kernel(call);
  ChooseActions(network, pass.scratch, pass.stride, pass);
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {
namespace {

std::size_t RoomForPlays(const Network& network, std::size_t members, std::size_t episodes) {
  return 2 * GroupBufferSize(network) * GroupedWeights::MostGroups(members) * episodes;
}

}  // namespace

HWY_EXPORT(GroupedForwardKernel);

GroupedForward::GroupedForward(const Network& network, const GroupedWeights& weights,
                               std::size_t most_episodes)
    : network_(network),
      weights_(weights),
      buffers_(RoomForPlays(network, weights.most_members(), most_episodes)) {}

double GroupedForward::Bytes(const Network& network, std::size_t most_members,
                             std::size_t most_episodes) {
  return static_cast<double>(sizeof(float) * RoomForPlays(network, most_members, most_episodes));
}

void GroupedForward::Begin(std::span<const std::int32_t> running) {
  running_ = running;
  steps_ = 0;
  plays_.clear();
  calls_.clear();
  for (const GroupedWeights::Group& group : weights_.groups()) {
    for (std::size_t slot = group.first_member; slot < running.size(); slot += weights_.members())
      plays_.push_back({&group, slot, &buffers_[2 * GroupBufferSize(network_) * plays_.size()]});
  }
}

void GroupedForward::Run(const ForwardPass& pass) {
  const auto ended = [&](const Play& play) {
    return std::ranges::none_of(running_.subspan(play.slot, play.group->members), std::identity());
  };
  constexpr std::size_t kStepsBetweenLooks = 4;
  if (steps_++ % kStepsBetweenLooks == 0 && std::erase_if(plays_, ended) > 0) calls_.clear();
  SALTUS_DISPATCH_AT(pass.lanes, GroupedForwardKernel)(network_, plays_, pass, calls_);
}

}  // namespace saltus::internal
#endif
