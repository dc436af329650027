#include "federation/src/server.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "base/src/vector_math.h"
#include "core/src/engine/stop_rules.h"
#include "core/src/space/space.h"
#include "core/src/weights/safetensors.h"
#include "proto/src/paths.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kServerSection = "server";
constexpr std::string_view kRoundSection = "round";
constexpr float kLargestFloat = std::numeric_limits<float>::max();
constexpr std::int64_t kMostSamples = std::int64_t{1} << 40;

std::vector<float> FirstWeights(const Settings& settings, const Layout& layout,
                                std::span<const float> start, bool will_load) {
  Server::RequireFits(settings, layout, 0);
  if (will_load) return std::vector<float>(layout.size());
  layout.RequireSize(start.size());
  std::vector<float> weights =
      settings.message.has_start_weights()
          ? SafetensorsReader(WeightsPath(settings.message.start_weights())).Read(layout)
          : std::vector<float>(start.begin(), start.end());
  RequireUsableStart(layout, std::span<const float>(weights));
  return weights;
}

std::vector<float> PartOf(const TensorSet& set, std::span<const float> whole) {
  std::vector<float> part(set.size);
  set.Extract(whole, part);
  return part;
}

}  // namespace

Server::Server(Settings settings, Layout layout, std::span<const float> start, bool will_load)
    : settings_(std::move(settings)),
      layout_(std::move(layout)),
      split_(settings_, layout_),
      shared_layout_(split_.shared.Shapes()),
      weights_(FirstWeights(settings_, layout_, start, will_load)),
      descent_(settings_, shared_layout_, std::span<const float>(PartOf(split_.shared, weights_)),
               0, Team::Alone()),
      sums_(shared_layout_.size()) {}

double Server::RequireFits(const Settings& settings, const Layout& layout, double other_bytes) {
  const double bytes = other_bytes + Descent::Bytes(settings, layout, 0) +
                       (sizeof(float) + sizeof(double)) * static_cast<double>(layout.size());
  RequireMemory(bytes, fmt::format("a federation of dimension {}", layout.size()),
                "use fewer parameters, fewer private tensors or an optimizer with less state");
  return bytes;
}

std::string Server::FaultOf(std::span<const float> values, std::int64_t samples) const {
  if (samples < 1 || samples > kMostSamples)
    return fmt::format("it gave {} samples, not 1 to {}", samples, kMostSamples);
  if (values.size() != layout_.size())
    return fmt::format("it gave {} values, but the layout has {}", values.size(), layout_.size());
  // One client alone must not make the step too large for the optimizer.
  const bool gradient =
      settings_.message.federation().aggregation() == pb::FederationConfig::GRADIENT;
  const auto largest = static_cast<float>(1e17 * static_cast<double>(gradient ? samples : 1));
  for (const Layout::Tensor& tensor : layout_.tensors()) {
    if (!AllWithin(values.subspan(tensor.offset, tensor.size), largest))
      return fmt::format("its {} is not finite, or is beyond {}", Quoted(tensor.name), largest);
  }
  return "";
}

void Server::AddFailure(std::string fault) {
  ++round_.left_out;
  last_fault_ = std::move(fault);
}

bool Server::Add(std::span<const float> values, std::int64_t samples) {
  if (std::string fault = FaultOf(values, samples); !fault.empty()) {
    AddFailure(std::move(fault));
    return false;
  }
  const auto aggregation = settings_.message.federation().aggregation();
  const double weight =
      aggregation == pb::FederationConfig::FED_AVG ? static_cast<double>(samples) : 1;
  double* sum = sums_.data();
  for (const Layout::Tensor& tensor : split_.shared.tensors) {
    const float* const theirs = &values[tensor.offset];
    const float* const ours = &weights_[tensor.offset];
    if (aggregation == pb::FederationConfig::GRADIENT) {
      for (std::size_t i = 0; i < tensor.size; ++i) sum[i] += theirs[i];
    } else {
      for (std::size_t i = 0; i < tensor.size; ++i)
        sum[i] += weight * (static_cast<double>(ours[i]) - theirs[i]);
    }
    sum += tensor.size;
  }
  ++round_.answers;
  round_.samples += samples;
  return true;
}

RoundSummary Server::Update() {
  const pb::FederationConfig& federation = settings_.message.federation();
  RoundSummary round = round_;
  const std::int64_t asked =
      federation.has_per_round() ? federation.per_round() : round.answers + round.left_out;
  if (round.answers >= std::max<std::int64_t>(Quorum(settings_.message, asked), 1)) {
    const double divisor = federation.aggregation() == pb::FederationConfig::SUM
                               ? 1
                               : static_cast<double>(round.samples);
    const auto form = [&](std::size_t begin, std::span<float> gradient) {
      for (std::size_t i = 0; i < gradient.size(); ++i) {
        gradient[i] = Narrowed(sums_[begin + i] / divisor);
      }
    };
    round.moved = descent_.TryStep(static_cast<double>(sums_.size()), kLargestFloat, form);
    round.diverged = !round.moved;
  }
  descent_.EndGeneration(round.moved);
  if (round.moved) split_.shared.Insert(descent_.mean(), weights_);
  Discard();
  return round;
}

void Server::Discard() {
  std::fill(sums_.begin(), sums_.end(), 0.0);
  round_ = {};
}

void Server::Save(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kServerSection);
  pb::Record record;
  record.mutable_server()->set_answers(round_.answers);
  record.mutable_server()->set_left_out(round_.left_out);
  record.mutable_server()->set_samples(round_.samples);
  checkpoint.Write(record);
  descent_.Save(checkpoint);
  checkpoint.BeginSection(kRoundSection);
  const std::vector<float> personal = PartOf(split_.personal, weights_);
  checkpoint.WriteArray(std::span(personal));
  if (round_.answers > 0) checkpoint.WriteArray(sums_.span());
}

void Server::Load(CheckpointReader& checkpoint) {
  Discard();
  checkpoint.EnterSection(kServerSection);
  const pb::ServerRecord& record = checkpoint.Read(pb::Record::kServer).server();
  round_ = {record.answers(), record.left_out(), record.samples()};
  checkpoint.Require(IsCount(round_.answers) && IsCount(round_.left_out) &&
                         IsCount(round_.samples) && round_.samples >= round_.answers,
                     "a counter");
  descent_.Load(checkpoint, 0);
  split_.shared.Insert(descent_.mean(), weights_);
  checkpoint.EnterSection(kRoundSection);
  std::vector<float> personal(split_.personal.size);
  checkpoint.ReadArray(std::span(personal));
  split_.personal.Insert(personal, weights_);
  if (round_.answers > 0) checkpoint.ReadArray(sums_.span());
}

}  // namespace saltus::internal
