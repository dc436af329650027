#ifndef SALTUS_OPTIMIZER_H_
#define SALTUS_OPTIMIZER_H_

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
class OptimizerCore;
}  // namespace internal

struct TensorUpdate {
  std::string_view name;
  View<float> weights;
  View<const float> gradient;
};

struct TensorWeights {
  std::string_view name;
  View<float> weights;
};

struct TensorGradient {
  std::string_view name;
  View<const float> gradient;
};

// Gradient descent over named tensors, by the rule in a config's `optimizer` block.
// The first call with a name fixes its size. A refused call throws std::invalid_argument and leaves
// every weight and all state as they were. Use an optimizer from one thread at a time.
class SALTUS_API Optimizer final {
 public:
  explicit Optimizer(const Config& config);
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  // Optional. Names all tensors ahead of the first step, which allocates their state and refuses a
  // pattern in the config that matches none of them.
  void Declare(std::span<const TensorWeights> tensors);
  void Declare(std::initializer_list<TensorWeights> tensors) { Declare(std::span(tensors)); }

  // One step on each tensor, in place. It allocates nothing once the names are known.
  // Refused: another size than before, a name given twice, weights that overlap a gradient or
  // other weights, and a gradient that is not finite or is beyond 1e18 after the loss scale.
  void Step(std::span<const TensorUpdate> tensors);
  void Step(std::initializer_list<TensorUpdate> tensors) { Step(std::span(tensors)); }
  void Update(std::string_view name, View<float> weights, View<const float> gradient) {
    Step({{name, weights, gradient}});
  }

  // Adds the gradients of one batch or replica, with a weight such as its number of rows.
  void Accumulate(std::span<const TensorGradient> gradients, double weight = 1);
  void Accumulate(std::initializer_list<TensorGradient> gradients, double weight = 1) {
    Accumulate(std::span(gradients), weight);
  }
  // One step along what these tensors have accumulated, which is then used up.
  void StepAccumulated(std::span<const TensorWeights> tensors);
  void StepAccumulated(std::initializer_list<TensorWeights> tensors) {
    StepAccumulated(std::span(tensors));
  }
  void DiscardAccumulated();

  // Both change values between steps and keep the state: one field as in Config::Set, such as
  // Set("optimizer.learning_rate", "0.001"), or all at once. The rule cannot change.
  void Set(std::string_view path, std::string_view value);
  void Configure(const Config& config);
  const Config& config() const { return config_; }

  // The config and all state, written atomically. What Load returns goes on to the same bits.
  // A custom rule must be registered before it is loaded.
  void Save(const std::filesystem::path& path) const;
  static Optimizer Load(const std::filesystem::path& path);

 private:
  Config config_;
  std::unique_ptr<internal::OptimizerCore> core_;
};

SALTUS_API std::unique_ptr<Optimizer> MakeOptimizer(const Config& config);

}  // namespace saltus

#endif  // SALTUS_OPTIMIZER_H_
