#include "saltus/optimizer.h"

#include "base/src/errors.h"
#include "optimizers/src/optimizer_core.h"
#include "proto/src/complete.h"
#include "proto/src/spelling.h"

namespace saltus {
namespace {

internal::Settings Completed(const Config& config) {
  return Complete(internal::Settings::Of(config), internal::Use::kOptimizer);
}

}  // namespace

Optimizer::Optimizer(const Config& config)
    : config_(config), core_(std::make_unique<internal::OptimizerCore>(Completed(config))) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

void Optimizer::Declare(std::span<const TensorWeights> tensors) { core_->Declare(tensors); }
void Optimizer::Step(std::span<const TensorUpdate> tensors) { core_->Step(tensors); }

void Optimizer::Accumulate(std::span<const TensorGradient> gradients, double weight) {
  core_->Accumulate(gradients, weight);
}
void Optimizer::StepAccumulated(std::span<const TensorWeights> tensors) {
  core_->StepAccumulated(tensors);
}
void Optimizer::DiscardAccumulated() { core_->DiscardAccumulated(); }

void Optimizer::Set(std::string_view path, std::string_view value) {
  const std::string block = internal::LowerCase(path.substr(0, path.find('.')));
  if (block != "optimizer" && block != "threads") {
    internal::Refuse(
        "cannot set {}: an optimizer reads only `threads` and paths such as "
        "optimizer.learning_rate",
        internal::Quoted(path));
  }
  Config changed = config_;
  changed.Set(path, value);
  Configure(changed);
}

void Optimizer::Configure(const Config& config) {
  core_->Configure(Completed(config));
  config_ = config;
}

void Optimizer::Save(const std::filesystem::path& path) const {
  // With its defaults, which a later release may change. A speed limit goes on following the rate.
  internal::Settings stored = internal::Settings::Of(config_);
  const bool derived = !stored.message.optimizer().clip_up().has_max_speed();
  pb::OptimizerConfig& block = *stored.message.mutable_optimizer();
  block = Completed(config_).message.optimizer();
  if (derived && block.has_clip_up()) block.mutable_clip_up()->clear_max_speed();
  internal::WriteCheckpoint(
      path, pb::HeaderRecord::OPTIMIZER, stored.ToConfig(),
      [&](internal::CheckpointWriter& checkpoint) { core_->table().Save(checkpoint); });
}

Optimizer Optimizer::Load(const std::filesystem::path& path) {
  internal::CheckpointReader checkpoint(path, pb::HeaderRecord::OPTIMIZER);
  Optimizer optimizer(checkpoint.config());
  optimizer.core_->table().Load(checkpoint);
  checkpoint.Finish();
  return optimizer;
}

std::unique_ptr<Optimizer> MakeOptimizer(const Config& config) {
  return std::make_unique<Optimizer>(config);
}

}  // namespace saltus
