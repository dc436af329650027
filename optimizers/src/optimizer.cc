#include "saltus/optimizer.h"

#include "optimizers/src/optimizer_core.h"
#include "proto/src/complete.h"

namespace saltus {

Optimizer::Optimizer(const Config& config)
    : core_(std::make_unique<internal::OptimizerCore>(
          Complete(internal::Settings::Of(config), internal::Use::kOptimizer))) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

void Optimizer::Step(std::span<const TensorUpdate> tensors) { core_->Step(tensors); }

std::unique_ptr<Optimizer> MakeOptimizer(const Config& config) {
  return std::make_unique<Optimizer>(config);
}

}  // namespace saltus
